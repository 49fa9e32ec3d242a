"""Parses the output of perf script into stacks."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from mtbench_tools import cpp_names
from mtbench_tools.folded import Stack, Stacks

# Mangled symbols hold no spaces or brackets, so a line splits in only one way.
OPTIONS = ("-F", "comm,tid,ip,sym,dso", "--no-demangle", "--no-inline", "--show-lost-events")

_FRAME = re.compile(r"\t *[0-9a-f]+ (.+?) \((.*)\)")
_LOST = re.compile(r"PERF_RECORD_LOST lost (\d+)")
_THREAD = re.compile(r"\s*(.*?)\s+(-?\d+)\s*")
_SERVING_A_CLIENT = ("do_command", "dispatch_command")


@dataclass(frozen=True)
class Samples:
    stacks: Stacks  # Each is the thread's name and then at least one frame.
    lost: int
    # Those of threads that serve clients. A walk may stop short, so one stack cannot tell.
    in_sessions: Stacks


def parse(lines: Iterable[str]) -> Samples:
    """Reads samples: a thread's name and id, a line per frame from the innermost, an empty line."""
    mangled: Counter[tuple[str, str, Stack]] = Counter()
    lost = 0
    thread: re.Match[str] | None = None
    frames: list[str] = []
    for line in lines:
        if frame := _FRAME.fullmatch(line.rstrip("\n")):
            symbol, file = frame.groups()
            frames.append(cpp_names.unknown_in(file) if symbol == cpp_names.UNKNOWN else symbol)
        elif loss := _LOST.search(line):
            lost += int(loss[1])
        elif line != "\n":
            thread = _THREAD.fullmatch(line)
        elif thread is not None:
            mangled[thread[2], thread[1], tuple(reversed(frames or [cpp_names.UNKNOWN]))] += 1
            thread, frames = None, []

    names = cpp_names.readable(symbol for _, _, symbols in mangled for symbol in symbols)
    serving = {symbol for symbol, name in names.items() if name in _SERVING_A_CLIENT}
    sessions = {thread_id for thread_id, _, symbols in mangled if serving.intersection(symbols)}
    stacks: Counter[Stack] = Counter()
    in_sessions: Counter[Stack] = Counter()
    for (thread_id, thread_name, symbols), count in mangled.items():
        stack = (thread_name, *(names[symbol] for symbol in symbols))
        stacks[stack] += count
        if thread_id in sessions:
            in_sessions[stack] += count
    return Samples(stacks, lost, in_sessions)
