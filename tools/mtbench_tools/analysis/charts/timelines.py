"""What happened second by second."""

from __future__ import annotations

from collections.abc import Iterator

from mtbench_tools.analysis.charts.drawing import (
    Picture,
    finish,
    label_axes,
    new_chart,
    styles,
    write_at_line,
)
from mtbench_tools.analysis.charts.entries import Entry

_MIB = 1 << 20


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
    for place, pool in enumerate(sorted(pools)):
        rate.axvline(pool, color="0.3", linestyle=":")
        write_at_line(rate, pool, f"buffer pool: {pool:,.0f} MiB", place)
        reads.axvline(pool, color="0.3", linestyle=":")
    label_axes(rate, "data (MiB)", "rows inserted per second")
    label_axes(reads, "data (MiB)", "pages read per row")
    yield finish(figure, "Insert rate as the data outgrows the buffer pool")


def lag(entries: list[Entry]) -> Iterator[Picture]:
    chosen = [entry for entry in entries if any("lag_us" in line for line in entry.case.series)]
    if not chosen:
        return
    figure, (axes,) = new_chart(1)
    for entry, style in zip(chosen, styles()):
        axes.plot(*entry.case.course_of("lag_us"), marker=".", label=entry.label(chosen), **style)
    label_axes(axes, "seconds since the work began", "longest lag (ms)")
    yield finish(figure, "The replica's lag")


def meanwhile(entries: list[Entry]) -> Iterator[Picture]:
    chosen = [entry for entry in entries if entry.case.values("during_p99_us")]
    for entry in chosen:
        case = entry.case
        figure, (axes,) = new_chart(1)
        for metric, colour in (("p99", "C0"), ("p50", "C1")):
            axes.plot(*case.course_of(f"{metric}_us"), marker=".", color=colour, label=metric)
            alone = case.milliseconds(f"alone_{metric}_us")[0]
            axes.axhline(alone, color=colour, linestyle="--", label=f"{metric} without other work")
        operations = {key for line in case.series for key in line if key.startswith("meanwhile_")}
        for number, operation in enumerate(sorted(operations), start=2):
            end = max((line["elapsed_s"] for line in case.series if line.get(operation)), default=0)
            name = operation.removeprefix("meanwhile_")
            axes.axvspan(0, end, color=f"C{number}", alpha=0.12, label=f"during {name}")
        label_axes(axes, "seconds", "latency of the traffic (ms)")
        yield finish(figure, f"Traffic during other work: {entry.label(chosen)}")
