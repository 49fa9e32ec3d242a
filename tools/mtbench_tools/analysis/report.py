"""tools/report: one HTML page that needs nothing else."""

from __future__ import annotations

import argparse
from itertools import groupby
from pathlib import Path

import jinja2

from mtbench_tools.analysis import charts, loading, runs
from mtbench_tools.errors import UsageError

_CHARTS = (
    charts.creation,
    charts.active_set,
    charts.lookups,
    charts.growth,
    charts.durations,
    charts.side_by_side,
    charts.profiles,
)
_COLUMNS = {
    "operations": "iterations",
    "per second": "items_per_second",
    "p50 (us)": "p50_us",
    "p99 (us)": "p99_us",
    "syncs/op": "syncs_per_op",
    "misses/op": "cache_misses_per_op",
    "errors": "errors",
    "other work's share of CPU": "foreign_cpu_share",
}


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="report", description="Makes a page of mtbench's results."
    )
    parser.add_argument("folders", nargs="*", type=Path, metavar="DIR", help="folders of --out")
    parser.add_argument("-o", "--out", type=Path, default=Path("report.html"), help="(report.html)")
    parser.add_argument("--check", action="store_true", help="only check for the libraries")
    options = parser.parse_args(argv)
    if options.check:
        return
    if not options.folders:
        raise UsageError("give at least one folder that mtbench wrote with --out")
    if options.out.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"{options.out} would be overwritten with a page; give -o a name in .html")
    options.out.write_text(
        render([loading.load(path) for path in options.folders]), encoding="utf-8"
    )


def render(loaded: list[runs.Run]) -> str:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    environment.filters["number"] = _number
    template = Path(__file__).with_name("report.html.j2").read_text(encoding="utf-8")
    entries = charts.entries_of(loaded)
    return environment.from_string(template).render(
        runs=loaded,
        pictures=[picture for chart in _CHARTS for picture in chart(entries)],
        columns=_COLUMNS,
        details=[
            [(row, list(found)) for row, found in groupby(run.findings, key=lambda each: each.row)]
            for run in loaded
        ],
        differing=runs.differing_settings(loaded),
    )


def _number(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
