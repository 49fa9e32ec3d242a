"""One function for each chart. Each picks its rows by their figures, and may find none."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from statistics import median
from typing import Any

from matplotlib.axes import Axes

from mtbench_tools.analysis.drawing import Picture, finish, label_axes, new_chart, styles, wrap
from mtbench_tools.analysis.runs import Case, Run

_MIB = 1 << 20


@dataclass
class Entry:
    """A case, and the run that it is from if there are several."""

    origin: str
    case: Case
    titles: dict[str, str]

    def differences(self, among: list[Entry], without: str = "") -> list[str]:
        # The number of tenants only repeats that of tables.
        left_out = {without, "tenants"} if without == "tables" else {without}
        return [
            f"{key}:{value}"
            for key, value in self.case.short_labels.items()
            if key not in left_out
            and any(other.case.short_labels.get(key) != value for other in among)
        ]

    def label(self, among: list[Entry], without: str = "") -> str:
        """Names only what tells it from the others."""
        words = (self.origin, self.case.kind, *self.differences(among, without))
        if without:  # It stands for a whole curve.
            return " ".join(filter(None, words))
        partial = " (partial)" if self.case.error else ""
        return " ".join(filter(None, words)) + partial + self.case.busy_mark


def entries_of(runs: list[Run]) -> list[Entry]:
    return [
        Entry(f"{run.label}:" if len(runs) > 1 else "", case, run.titles)
        for run in runs
        for case in run.cases.values()
    ]


def creation(entries: list[Entry]) -> Iterator[Picture]:
    chosen = [e for e in entries if e.case.series and e.case.in_any("tables_existing") is not None]
    if not chosen:
        return
    figure, (rate, tail) = new_chart(2)
    for entry, style in zip(chosen, styles()):
        before = entry.case.in_any("tables_existing")
        series = [line for line in entry.case.series if "p99_us" in line]
        tables = [before + line["total_operations"] for line in series]
        style["marker"] = "." if len(series) < 40 else None
        rate.plot(
            tables,
            [line["items_per_second"] for line in series],
            label=entry.label(chosen),
            **style,
        )
        tail.plot(tables, [line["p99_us"] / 1000 for line in series], **style)
    label_axes(rate, "tables so far", "tables created per second")
    label_axes(tail, "tables so far", "p99 latency (ms)")
    yield finish(figure, "Create rate and tail as the catalog grows")


def active_set(entries: list[Entry]) -> Iterator[Picture]:
    chosen = [
        e for e in entries if "active" in e.case.labels and e.case.values("cache_misses_per_op")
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
    _mark_cliffs(entries, rate, misses)
    label_axes(rate, "active tables", "operations per second", "x")
    label_axes(misses, "active tables", "open-table misses per operation", "x")
    yield finish(figure, "Throughput and misses against active tables")


def _mark_cliffs(entries: list[Entry], rate: Axes, misses: Axes) -> None:
    cliffs = [
        (entry, entry.titles[metric], tables)
        for entry in entries
        for metric in entry.titles
        if metric.endswith("_cliff_tables") and (tables := entry.case.typical(metric))
    ]
    owners = list({id(entry): entry for entry, _, _ in cliffs}.values())
    caches = sorted({cache for _, cache, _ in cliffs})
    for entry, cache, tables in cliffs:
        whose = f" ({entry.label(owners)})" if len(owners) > 1 else ""
        line: dict[str, Any] = {
            "color": "0.3",
            "linewidth": 1,
            "dashes": (1 + 3 * caches.index(cache), 2),
        }
        rate.axvline(tables, label=f"cliff: {cache}, {tables:,.0f} tables{whose}", **line)
        misses.axvline(tables, **line)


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
            (e.label(chosen), [us / 1000 for us in e.case.values("p50_us")])
            if e.case.values("p50_us")
            else (e.label(chosen).replace("(partial)", "(cancelled after)"), [_median_ms(e.case)])
            for e in chosen
        ]
        return _bars(title, in_ms, "median latency (ms)", logarithmic=True)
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


def growth(entries: list[Entry]) -> Iterator[Picture]:
    chosen = [entry for entry in entries if any("data_bytes" in line for line in entry.case.series)]
    if not chosen:
        return
    figure, (rate, reads) = new_chart(2)
    pools = set()
    for entry, style in zip(chosen, styles()):
        series = [line for line in entry.case.series if "data_bytes" in line]
        pools.add(series[0]["pool_bytes"] / _MIB)
        sizes = [line["data_bytes"] / _MIB for line in series]
        rate.plot(
            sizes,
            [line["items_per_second"] for line in series],
            marker=".",
            label=entry.label(chosen),
            **style,
        )
        reads.plot(
            sizes, [line.get("page_reads_per_op", 0) for line in series], marker=".", **style
        )
    for pool in sorted(pools):
        rate.axvline(pool, color="0.3", linestyle=":", label=f"buffer pool, {pool:,.0f} MiB")
        reads.axvline(pool, color="0.3", linestyle=":")
    label_axes(rate, "data (MiB)", "rows inserted per second")
    label_axes(reads, "data (MiB)", "pages read per row")
    yield finish(figure, "Insert rate as the data outgrows the buffer pool")


def durations(entries: list[Entry]) -> Iterator[Picture]:
    titles = {
        "recovery": "Shutdown, copy, start and recovery",
        "backup": "Global lock, dump and restore",
        "upgrade": "Downtime of an upgrade, and its parts",
    }
    by_mode = defaultdict(list)
    for entry in entries:
        if entry.case.judged_by == "real_time" and entry.case.values("real_time"):
            by_mode[entry.case.kind.partition("/")[0]].append(entry)
    for mode, chosen in by_mode.items():
        times = [(e.label(chosen), [us / 1e6 for us in e.case.values("real_time")]) for e in chosen]
        yield _bars(titles.get(mode, mode), times, "time (s)")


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
    usual = (
        ("p99_us", "p99 latency at a fixed rate (us)")
        if fixed
        else ("items_per_second", "operations per second")
    )
    answers = {"capacity": ("capacity_tenants", "tenants"), "tune": ("gain", "gain of the rate")}
    metric, unit = answers.get(kind, usual)
    bars = [(entry.label(alike), entry.case.values(metric)) for entry in alike]
    return _bars(f"Side by side{', at a fixed rate' if fixed else ''}: {kind}", bars, unit)


def profiles(entries: list[Entry]) -> Iterator[Picture]:
    for entry in entries:
        name = f"{entry.origin} {entry.case.name}".strip()
        if waits := entry.case.waits()[:10]:
            bars = [(f"{wait['name']} ({wait['kind']})", [wait["us_per_op"]]) for wait in waits]
            yield _bars(f"Lock waits: {name}", bars, "time waited per operation (us)")
        for title, file in (("Lock flame graph", "locks.svg"), ("CPU flame graph", "cpu.svg")):
            if entry.case.profiles and (entry.case.profiles[0] / file).exists():
                yield Picture.of_svg(
                    f"{title}: {name}", (entry.case.profiles[0] / file).read_bytes()
                )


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


def _bars(
    title: str, bars: list[tuple[str, list[float]]], unit: str, logarithmic: bool = False
) -> Picture:
    labels = [wrap(label) for label, _ in bars]
    lines = max(label.count("\n") for label in labels) + 1
    figure, (axes,) = new_chart(1, height=0.9 + (0.12 + 0.15 * lines) * len(bars))
    medians = [median(values) for _, values in bars]
    repeated = any(len(values) > 1 for _, values in bars)
    axes.barh(
        range(len(bars)), medians, color="#9cc3e6", label="median" if repeated else "measured"
    )
    if repeated:
        dots = [(value, place) for place, (_, values) in enumerate(bars) for value in values]
        axes.plot(*zip(*dots), "k.", label="each repetition")
    for place, (middle, (_, values)) in enumerate(zip(medians, bars)):
        text = f"{middle:,.0f}" if middle >= 100 else f"{middle:.3g}"
        axes.annotate(text, (max(values), place), (6, 0), textcoords="offset points", va="center")
    label_axes(axes, unit, "", "x" if logarithmic else "")
    axes.set_yticks(range(len(bars)), labels)
    axes.set_ylim(len(bars) - 0.4, -0.6)
    return finish(figure, title)
