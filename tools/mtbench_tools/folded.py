"""Folded stacks: a line per stack, frames outermost first and joined by ';', then a weight."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from mtbench_tools.errors import ToolError

Stack = tuple[str, ...]
Stacks = Mapping[Stack, int]

_LINE = re.compile(r"(.+) ([0-9]+(?:\.[0-9]+)?)")


def printable(text: str) -> str:
    """Replaces what would break a line, a terminal or an XML document."""
    return text if text.isprintable() else "".join(c if c.isprintable() else "?" for c in text)


def as_frame(name: str) -> str:
    return printable(name).replace(";", ",").strip() or "?"


def dumps(stacks: Stacks) -> str:
    return "".join(
        f"{';'.join(map(as_frame, stack))} {weight}\n" for stack, weight in sorted(stacks.items())
    )


def loads(text: str) -> Stacks:
    """Parses folded stacks. Weights are rounded, and weightless stacks dropped."""
    stacks: Counter[Stack] = Counter()
    for number, line in enumerate(text.split("\n"), start=1):
        if match := _LINE.fullmatch(line.strip()):
            stacks[tuple(map(as_frame, match[1].split(";")))] += round(float(match[2]))
        elif line.strip():
            raise ToolError(f"line {number} is not of the form 'frame;frame weight'")
    return +stacks


def read(path: Path) -> Stacks:
    try:
        stacks = loads(path.read_text(encoding="utf-8", errors="replace"))
    except ToolError as error:
        raise ToolError(f"{path}: {error}") from None
    if not stacks:
        raise ToolError(f"{path} holds no samples")
    return stacks
