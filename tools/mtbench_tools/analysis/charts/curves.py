"""A figure against a size, with a point for each row."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from statistics import median

from matplotlib.axes import Axes

from mtbench_tools.analysis.charts.bars import bars
from mtbench_tools.analysis.charts.drawing import (
    Picture,
    finish,
    label_axes,
    new_chart,
    styles,
    wrap,
    write_at_line,
)
from mtbench_tools.analysis.charts.entries import Entry
from mtbench_tools.analysis.runs import Case


def active_set(entries: list[Entry]) -> Iterator[Picture]:
    chosen = [
        entry
        for entry in entries
        if "active" in entry.case.labels
        and entry.case.values("cache_misses_per_op")
        and not entry.case.values("probed_tenants")
    ]
    curves = _curves(chosen, "active")
    if not any(len(points) > 1 for points in curves.values()):
        return
    figure, (rate, misses) = new_chart(2)
    for (label, points), style in zip(curves.items(), styles()):
        sizes = list(points)
        rate.plot(
            sizes,
            [_typical(c, "items_per_second") for c in points.values()],
            marker="o",
            label=label,
            **style,
        )
        misses.plot(
            sizes,
            [_typical(c, "cache_misses_per_op") for c in points.values()],
            marker="o",
            **style,
        )
    _ring_busy(rate, curves, lambda case: _typical(case, "items_per_second"))
    label_axes(rate, "active tables", "operations per second", "x")
    label_axes(misses, "active tables", "open-table misses per operation", "x")
    _mark_cliffs(entries, rate, misses)
    yield finish(figure, "Throughput and misses against active tables")


def _mark_cliffs(entries: list[Entry], rate: Axes, misses: Axes) -> None:
    cliffs = [
        (entry, entry.titles[metric], tables)
        for entry in entries
        for metric in entry.titles
        if metric.endswith("_cliff_tables") and (tables := entry.case.typical(metric))
    ]
    owners = list({id(entry): entry for entry, _, _ in cliffs}.values())
    rate.set_ylim(top=rate.get_ylim()[1] * (1 + 0.1 * len(cliffs)))  # Room for their names.
    for place, (entry, cache, tables) in enumerate(sorted(cliffs, key=lambda cliff: cliff[2])):
        whose = f" ({wrap(entry.label(owners), 40)})" if len(owners) > 1 else ""
        for axes in (rate, misses):
            axes.axvline(tables, color="0.3", linewidth=1, linestyle=":")
        write_at_line(rate, tables, f"{cache}: {tables:,.0f}{whose}", place)


def lookups(entries: list[Entry]) -> Iterator[Picture]:
    """A chart for each variant of a sweep, because each has many queries."""
    chosen = [entry for entry in entries if entry.case.judged_by == "p50_us"]
    variants = defaultdict(list)
    for entry in chosen:
        variants[" ".join(entry.differences(chosen, without="tables"))].append(entry)
    for variant, alike in variants.items():
        yield _lookups(alike, ": ".join(filter(None, ("Metadata latency", variant))))


def _lookups(chosen: list[Entry], title: str) -> Picture:
    curves = _curves(chosen, "tables")
    if all(len(points) == 1 for points in curves.values()):
        in_ms = [
            (e.label(chosen), e.case.milliseconds("p50_us"))
            if e.case.values("p50_us")
            else (e.label(chosen).replace("(partial)", "(cancelled after)"), [_median_ms(e.case)])
            for e in chosen
        ]
        return bars(title, in_ms, "median latency (ms)", logarithmic=True)
    figure, (axes,) = new_chart(1, height=4.5)
    overruns = []
    for (label, points), style in zip(curves.items(), styles()):
        latency = {size: _median_ms(case) for size, case in points.items()}
        axes.plot(list(latency), list(latency.values()), marker=".", label=label, **style)
        overruns += [
            (size, latency[size]) for size, case in points.items() if not case.values("p50_us")
        ]
    if overruns:
        axes.plot(*zip(*overruns), "k^", label="cancelled: it takes longer than this")
    _ring_busy(axes, curves, _median_ms)
    label_axes(axes, "tables in the catalog", "median latency (ms)", "xy")
    return finish(figure, title)


def _curves(entries: list[Entry], along: str) -> dict[str, dict[int, Case]]:
    """The cases that differ in the label `along` alone, in its order."""
    curves: dict[str, dict[int, Case]] = defaultdict(dict)
    for entry in sorted(entries, key=lambda entry: int(entry.case.labels[along])):
        curves[entry.label(entries, without=along)][int(entry.case.labels[along])] = entry.case
    return curves


def _typical(case: Case, counter: str) -> float:
    return median(case.values(counter))


def _median_ms(case: Case) -> float:
    """For a query that was always cancelled, how long it had run by then."""
    return (
        case.typical("p50_us") or case.in_any("budget_us") or case.in_any("real_time") or 0
    ) / 1000


def _ring_busy(
    axes: Axes, curves: dict[str, dict[int, Case]], height: Callable[[Case], float]
) -> None:
    busy = [
        (size, height(case))
        for points in curves.values()
        for size, case in points.items()
        if case.busy_mark
    ]
    if busy:
        axes.plot(*zip(*busy), "ro", fillstyle="none", markersize=12, label="busy machine")
