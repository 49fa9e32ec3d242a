"""The figures of a lock capture. Field names are those of locks.json."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from mtbench_tools.capture import describe_quality, share
from mtbench_tools.cpp_names import is_unknown
from mtbench_tools.debug_symbols import Symbols
from mtbench_tools.folded import Stack, Stacks
from mtbench_tools.locks.dump import Dump
from mtbench_tools.locks.durations import Durations
from mtbench_tools.locks.sessions import Sessions, divide
from mtbench_tools.locks.waits import Wait
from mtbench_tools.stages import UNNAMED

_ROWS_SHOWN = 12
_INSTRUMENT_PREFIX = re.compile(r"^wait/synch/\w+/")  # It would fill a narrow frame's label.


@dataclass(frozen=True)
class Row:
    kind: str
    name: str
    caller: str
    waits: int
    total_us: float
    p99_us: float
    max_us: float
    statement_us: float
    stage: str  # Empty if it has no name, as `caller` is.


@dataclass(frozen=True)
class Report:
    source: str
    seconds: float
    unknown_frame_share: float
    lost_event_share: float
    symbols: Symbols
    sessions: Sessions
    locks: list[Row]
    io: list[Row]


def summarise(waits: Sequence[Wait], dump: Dump, seconds: float, symbols: Symbols) -> Report:
    frames = sum(wait.durations.total * len(wait.stack) for wait in waits)
    unknown = sum(wait.durations.total * sum(map(is_unknown, wait.stack)) for wait in waits)
    kept = sum(durations.count for durations in dump.sleeps.values())
    return Report(
        source="ebpf",
        seconds=seconds,
        unknown_frame_share=share(unknown, frames),
        lost_event_share=share(dump.lost, dump.lost + kept),
        symbols=symbols,
        sessions=divide(dump.sessions, waits),
        locks=_rank(wait for wait in waits if not wait.kind.is_io),
        io=_rank(wait for wait in waits if wait.kind.is_io),
    )


def lock_stacks(waits: Iterable[Wait]) -> Stacks:
    """Microseconds by stack, each rooted in its lock. Waits for I/O would dwarf them."""
    nanoseconds: Counter[Stack] = Counter()
    for wait in waits:
        if not wait.kind.is_io:
            lock = f"{_INSTRUMENT_PREFIX.sub('', wait.name)} ({wait.kind.value})"
            nanoseconds[(lock, *wait.stack)] += wait.durations.total
    return +Counter({stack: round(time / 1000) for stack, time in nanoseconds.items()})


def table(report: Report) -> str:
    quality = describe_quality(report.unknown_frame_share, report.lost_event_share)
    lines = [f"{report.seconds:.1f} s, {quality}", *report.sessions.describe()]
    for heading, rows in (("Lock waits", report.locks), ("Sync calls and redo waits", report.io)):
        lines += ["", f"{heading}:" if rows else f"{heading}: none"]
        if rows:
            lines.append("kind              waits   total ms    p99 ms    max ms  name <- caller")
        lines += map(_format, rows[:_ROWS_SHOWN])
    return "\n".join(lines + report.symbols.advice())


def _rank(waits: Iterable[Wait]) -> list[Row]:
    groups: defaultdict[tuple[str, str], list[Wait]] = defaultdict(list)
    for wait in waits:
        groups[wait.kind.value, wait.name].append(wait)
    rows = [_row(kind, name, group) for (kind, name), group in groups.items()]
    return sorted(rows, key=lambda row: (-row.total_us, row.name))


def _row(kind: str, name: str, waits: Sequence[Wait]) -> Row:
    durations = Durations()
    by_caller: Counter[str] = Counter()
    for wait in waits:
        durations.merge(wait.durations)
        by_caller[wait.caller] += wait.durations.total
    return Row(
        kind=kind,
        name=name,
        caller=by_caller.most_common(1)[0][0],
        waits=durations.count,
        total_us=durations.total / 1000,
        p99_us=round(durations.p99()) / 1000,
        max_us=durations.longest / 1000,
        statement_us=sum(wait.in_statements for wait in waits) / 1000,
        stage=_main_stage(waits),
    )


def _main_stage(waits: Sequence[Wait]) -> str:
    """Where statements lost the most time, or where other threads did if no statement waited."""
    in_statements = any(wait.in_statements for wait in waits)
    times: Counter[str] = Counter()
    for wait in waits:
        times[wait.stage] += wait.in_statements if in_statements else wait.durations.total
    [(stage, _)] = times.most_common(1)
    return "" if stage == UNNAMED else stage


def _format(row: Row) -> str:
    times = f"{row.total_us / 1000:10.1f} {row.p99_us / 1000:9.2f} {row.max_us / 1000:9.2f}"
    place = f"{row.name} <- {row.caller}" if row.caller else row.name
    stage = f", chiefly while {row.stage}" if row.stage else ""
    return f"{row.kind:<14} {row.waits:8} {times}  {place}{stage}"
