"""Where the time went."""

from __future__ import annotations

from collections.abc import Iterator

from mtbench_tools.analysis.charts.bars import bars, lines_for, write_behind
from mtbench_tools.analysis.charts.drawing import Picture, finish, label_axes
from mtbench_tools.analysis.charts.entries import Entry
from mtbench_tools.analysis.numbers import plain

_PARTS = ("cpu", "cpu_wait", "locks", "syncs", "page_reads", "rest")


def time_split(entries: list[Entry]) -> Iterator[Picture]:
    chosen = [e for e in entries if e.case.summarised and e.case.values("time_rest_us")]
    if not chosen:
        return
    chosen.sort(key=lambda entry: -(entry.case.typical("mean_us") or 0))
    figure, axes = lines_for([entry.label(chosen) for entry in chosen])
    ends = [0.0] * len(chosen)
    for number, part in enumerate(_PARTS):
        metric = f"time_{part}_us"
        times = [(entry.case.typical(metric) or 0) / 1000 for entry in chosen]
        if any(times):
            title = next(e.titles.get(metric, part) for e in chosen if e.case.values(metric))
            axes.barh(range(len(chosen)), times, left=ends, color=f"C{number}", label=title)
            ends = [end + time for end, time in zip(ends, times)]
    for line, end in enumerate(ends):
        write_behind(axes, plain(end), end, line)
    label_axes(axes, "mean latency (ms)", None)
    yield finish(figure, "Where the time of an operation went")


def waits_and_stacks(entries: list[Entry]) -> Iterator[Picture]:
    for entry in entries:
        name = f"{entry.origin} {entry.case.name}".strip()
        if waits := entry.case.waits()[:10]:
            rows = [(f"{w['name']} ({w['kind']})", [w["us_per_op"] / 1000]) for w in waits]
            yield bars(f"Lock waits: {name}", rows, "time waited per operation (ms)")
        for title, file in (("Lock flame graph", "locks.svg"), ("CPU flame graph", "cpu.svg")):
            if entry.case.profiles and (svg := entry.case.profiles[0] / file).exists():
                yield Picture.of_flame_graph(f"{title}: {name}", svg.read_bytes())
