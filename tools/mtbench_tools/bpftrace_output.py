"""Reads what bpftrace prints with -f json: a message on each line."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from mtbench_tools.errors import ToolError


class Message(NamedTuple):
    kind: str  # Such as printf, map or lost_events.
    data: Any  # From bpftrace 0.24, an integer that a double cannot hold comes as a string.


def messages(lines: Iterable[bytes]) -> Iterator[Message]:
    for line in filter(bytes.strip, lines):
        try:
            message = json.loads(line.decode(errors="replace"), strict=False)
        except ValueError:
            raise ToolError(f"cannot read bpftrace's output: {line[:100]!r}") from None
        yield Message(message["type"], message.get("data"))


def maps_in(output: Iterable[Message]) -> dict[str, Any]:
    """By their names, such as @count."""
    return {name: m.data[name] for m in output if m.kind == "map" for name in m.data}
