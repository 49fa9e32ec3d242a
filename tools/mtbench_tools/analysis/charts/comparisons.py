"""Cases side by side."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from mtbench_tools.analysis import ratios
from mtbench_tools.analysis.charts.bars import Judged, bars, intervals
from mtbench_tools.analysis.charts.drawing import Picture
from mtbench_tools.analysis.charts.entries import Entry

_PAIRED = {
    "": "rate",
    "p50_": "p50",
    "p99_": "p99",
    "server_cpu_": "server CPU",
    "syncs_": "syncs",
}


def durations(entries: list[Entry]) -> Iterator[Picture]:
    titles = {
        "recovery": "Shutdown, copy, start and recovery",
        "backup": "Global lock, backups and restores",
        "move": "Moving one tenant",
        "upgrade": "Downtime of an upgrade, and its parts",
    }
    by_mode = defaultdict(list)
    for entry in entries:
        if entry.case.judged_by == "real_time" and entry.case.values("real_time"):
            by_mode[entry.case.kind.partition("/")[0]].append(entry)
    for mode, chosen in by_mode.items():
        times = [(e.label(chosen), [us / 1e6 for us in e.case.values("real_time")]) for e in chosen]
        yield bars(titles.get(mode, mode), times, "time (s)")


def side_by_side(entries: list[Entry]) -> Iterator[Picture]:
    by_kind = defaultdict(list)
    for entry in entries:
        case = entry.case
        if case.summarised and case.judged_by != "real_time" and case.values("real_time"):
            by_kind[entry.case.kind].append(entry)
    for kind, alike in by_kind.items():
        if len(alike) > 1 or len(alike[0].case.repetitions) > 1:
            yield _compare(kind, alike)


def _compare(kind: str, alike: list[Entry]) -> Picture:
    """At a fixed rate, only the latency can differ."""
    fixed = all(entry.case.judged_by == "p99_us" for entry in alike)
    answers = {"capacity": ("capacity_tenants", "tenants"), "tune": ("gain", "gain of the rate")}
    if fixed and kind not in answers:
        tails = [(entry.label(alike), entry.case.milliseconds("p99_us")) for entry in alike]
        return bars(f"Side by side, at a fixed rate: {kind}", tails, "p99 latency (ms)")
    metric, unit = answers.get(kind, ("items_per_second", "operations per second"))
    rows = [(entry.label(alike), entry.case.values(metric)) for entry in alike]
    return bars(f"Side by side: {kind}", rows, unit)


def pairs(entries: list[Entry]) -> Iterator[Picture]:
    by_kind = defaultdict(list)
    for entry in entries:
        if entry.case.summarised and entry.case.values("ratio"):
            by_kind[entry.case.kind].append(entry)
    for kind, second_sides in by_kind.items():
        alike = [entry for entry in entries if entry.case.kind == kind]
        rows = [
            Judged(f"{entry.label(alike)}: {title}", ratio, more_is_better=not prefix)
            for entry in second_sides
            for prefix, title in _PAIRED.items()
            if (ratio := ratios.paired(entry.case.paired_ratios(prefix), 0.95))
        ]
        yield intervals(f"Paired: {kind}", rows, "ratio to the first side")
