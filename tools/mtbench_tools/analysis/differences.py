"""What the profiles of two cases say about why they differ."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from mtbench_tools import folded, render
from mtbench_tools.analysis.json_files import read_json
from mtbench_tools.analysis.matches import Match
from mtbench_tools.analysis.runs import Case
from mtbench_tools.analysis.tables import Table

Costs = Mapping[str, float]  # Microseconds for each operation, by name.

_PARTS_OF_TIME = {
    "on CPU": "time_cpu_us",
    "waiting for a CPU": "time_cpu_wait_us",
    "locks": "time_locks_us",
    "syncs and redo": "time_syncs_us",
    "page reads": "time_page_reads_us",
    "the rest": "time_rest_us",
}
_MOST_ROWS = 8


def tables(matches: list[Match]) -> Iterator[Table]:
    profiled = [match for match in matches if match.base.profiles and match.new.profiles]

    def table(title: str, item: str, costs: Callable[[Case], Costs], keep: _Test) -> Table:
        rows = [row for match in profiled for row in _rows(match, costs, keep)]
        return Table(title, ["case", item, "base us/op", "new us/op"], rows)

    yield table("Where the time went", "part", _parts_of_time, lambda *_: True)
    yield table("Lock waits that grew", "lock", _waits("locks"), _grew)
    yield table("Lock waits that shrank", "lock", _waits("locks"), _shrank)
    yield table("Disk waits that changed", "wait", _waits("io"), _changed)
    yield table("CPU time that changed, by stage", "stage", _cpu("stages", "share"), _changed)
    yield table(
        "CPU time that changed, by function", "function", _cpu("functions", "self_share"), _changed
    )


def draw(match: Match, folder: Path | None) -> Iterator[Path]:
    """Writes the differential flame graphs: into `folder`, or else beside the new case's own."""
    for capture, title, unit in (("cpu", "CPU time", "samples"), ("locks", "Lock waits", "us")):
        before, after = (_stacks(case, capture) for case in (match.base, match.new))
        if not (before and after):
            continue
        own = match.new.profiles[-1]
        file = folder / f"{own.name}-{capture}-diff.svg" if folder else own / f"{capture}-diff.svg"
        heading = f"{title} for each operation, red grew and blue shrank: {match.name}"
        scale = match.new.operations / match.base.operations
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(render.differential(before, after, heading, unit, scale), encoding="utf-8")
        yield file


_Test = Callable[[float, float, float], bool]


def _grew(before: float, after: float, total: float) -> bool:
    """By a fifth, by at least 2% of all that there is of its kind, and by enough to be printed."""
    return after > 1.2 * before and after - before > max(0.02 * total, 0.1)


def _shrank(before: float, after: float, total: float) -> bool:
    return _grew(after, before, total)


def _changed(before: float, after: float, total: float) -> bool:
    return _grew(before, after, total) or _shrank(before, after, total)


def _rows(match: Match, costs: Callable[[Case], Costs], keep: _Test) -> list[list[str]]:
    base, new = costs(match.base), costs(match.new)
    total = max(sum(base.values()), sum(new.values()))
    both = [(name, base.get(name, 0), new.get(name, 0)) for name in {**base, **new}]
    kept = [each for each in both if keep(each[1], each[2], total)]
    kept.sort(key=lambda each: -abs(each[2] - each[1]))
    return [[match.name, name[:80], f"{a:.1f}", f"{b:.1f}"] for name, a, b in kept[:_MOST_ROWS]]


def _parts_of_time(case: Case) -> Costs:
    parts = {title: case.typical(figure) for title, figure in _PARTS_OF_TIME.items()}
    return {title: time for title, time in parts.items() if time is not None}


def _waits(kind: str) -> Callable[[Case], Costs]:
    return lambda case: {f"{w['name']} ({w['kind']})": w["us_per_op"] for w in case.waits(kind)}


def _cpu(rows: str, share: str) -> Callable[[Case], Costs]:
    def costs(case: Case) -> Costs:
        files = [file for folder in case.profiles if (file := folder / "cpu.json").exists()]
        each = case.typical("server_cpu_us_per_op") or 0
        times: dict[str, float] = {}
        for file in files:
            for row in read_json(file).get(rows, []):
                times[row["name"]] = times.get(row["name"], 0) + each * row[share] / len(files)
        return times

    return costs


def _stacks(case: Case, capture: str) -> folded.Stacks:
    stacks: Counter[folded.Stack] = Counter()
    for folder in case.profiles:
        if (file := folder / f"{capture}.folded").exists():
            stacks.update(folded.loads(file.read_text(encoding="utf-8", errors="replace")))
    return stacks
