"""Parses the output of perf script into stacks."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from mtbench_tools import cpp_names
from mtbench_tools.folded import Stack, Stacks

# Mangled symbols hold no spaces or brackets, so a line splits in only one way.
OPTIONS = ("-F", "comm,ip,sym,dso", "--no-demangle", "--no-inline", "--show-lost-events")

_FRAME = re.compile(r"\t *[0-9a-f]+ (.+?) \((.*)\)")
_LOST = re.compile(r"PERF_RECORD_LOST lost (\d+)")


@dataclass(frozen=True)
class Samples:
    stacks: Stacks  # Each is the thread's name and then at least one frame.
    lost: int


def parse(lines: Iterable[str]) -> Samples:
    """Reads samples: a thread's name, a line per frame from the innermost, and an empty line."""
    mangled: Counter[Stack] = Counter()
    lost = 0
    thread: str | None = None
    frames: list[str] = []
    for line in lines:
        if frame := _FRAME.fullmatch(line.rstrip("\n")):
            symbol, file = frame.groups()
            frames.append(cpp_names.unknown_in(file) if symbol == cpp_names.UNKNOWN else symbol)
        elif loss := _LOST.search(line):
            lost += int(loss[1])
        elif line != "\n":
            thread = line.strip()
        elif thread is not None:
            mangled[(thread, *reversed(frames or [cpp_names.UNKNOWN]))] += 1
            thread, frames = None, []

    names = cpp_names.readable(symbol for stack in mangled for symbol in stack[1:])
    stacks: Counter[Stack] = Counter()
    for stack, count in mangled.items():
        stacks[(stack[0], *(names[symbol] for symbol in stack[1:]))] += count
    return Samples(stacks, lost)
