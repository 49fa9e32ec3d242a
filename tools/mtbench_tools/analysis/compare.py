"""tools/compare: the regression gate."""

from __future__ import annotations

import argparse
import math
import re
from dataclasses import dataclass
from pathlib import Path

from mtbench_tools.analysis import loading, ratios, runs
from mtbench_tools.errors import ToolError

_COUNTERS = {
    "throughput": "items_per_second",
    "p99": "p99_us",
    "syncs/op": "syncs_per_op",
    "misses/op": "cache_misses_per_op",
}
_FALSE_ALARM_RATE = 0.05


@dataclass
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]

    def as_text(self) -> str:
        lines = [self.header, *self.rows]
        widths = [max(len(line[i]) for line in lines) for i in range(len(self.header))]
        padded = ("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
        return "\n  ".join([self.title, *(re.sub(r"[\x00-\x1f\x7f]", " ", p) for p in padded)])

    def as_markdown(self) -> str:
        def line(cells: list[str]) -> str:
            return "| " + " | ".join(map(_escape_markdown, cells)) + " |"

        rule = "|" + "---|" * len(self.header)
        return "\n".join([f"**{self.title}**", "", line(self.header), rule, *map(line, self.rows)])


def main(argv: list[str]) -> None:
    options = _parse(argv)
    base, new = loading.load(options.base), loading.load(options.new)
    # The false alarms of all cases add up. Each case has two gated figures, on one side each.
    confidence = 1 - _FALSE_ALARM_RATE / max(1, len(base.cases))
    names = {**base.cases, **new.cases}
    rows = [_judge(name, base, new, confidence, options) for name in names]
    settings = runs.differing_settings([base, new])
    tables = [
        Table(
            f"New over base, with {confidence:.1%} intervals", ["case", *_COUNTERS, "verdict"], rows
        ),
        Table(
            "Settings that differ",
            ["setting", "base", "new"],
            [[k, *v] for k, v in settings.items()],
        ),
        Table(
            "Lock waits that grew",
            ["case", "lock", "base us/op", "new us/op"],
            _grown_waits(base, new),
        ),
    ]
    render = Table.as_markdown if options.markdown else Table.as_text
    print("\n\n".join(render(table) for table in tables if table.rows))

    verdicts = [row[-1] for row in rows]
    if "no verdict" in verdicts:
        print(
            f"\nToo few repetitions for a verdict: run both sides with "
            f"--benchmark_repetitions={ratios.LEAST_REPETITIONS} or more."
        )
    if bad := [verdict for verdict in verdicts if verdict.isupper()]:
        raise ToolError(f"{len(bad)} of {len(rows)} cases regressed, failed or went missing")


def _parse(argv: list[str]) -> argparse.Namespace:
    def percent(text: str) -> float:
        value = float(text.rstrip("%"))
        if not math.isfinite(value) or value < 0:
            raise ValueError(text)
        return value / 100

    parser = argparse.ArgumentParser(prog="compare", description="Compares two runs of mtbench.")
    add = parser.add_argument
    add("base", type=Path, help="a folder of --out, or a file of --benchmark_out")
    add("new", type=Path, help="the same, for the run in question")
    add("--threshold", type=percent, default="10", help="percent of throughput that may go (10)")
    add("--p99-threshold", type=percent, default="50", help="percent that p99 may grow (50)")
    add("--markdown", action="store_true", help="print Markdown, for a pull request")
    return parser.parse_args(argv)


def _judge(
    name: str, base: runs.Run, new: runs.Run, confidence: float, options: argparse.Namespace
) -> list[str]:
    before = base.cases.get(name, runs.Case(name))
    after = new.cases.get(name, runs.Case(name))
    found = {
        title: ratios.ratio(before.values(counter), after.values(counter), confidence)
        for title, counter in _COUNTERS.items()
    }
    rate, tail = found["throughput"], found["p99"]
    if not after.repetitions:
        verdict = "MISSING"
    elif after.error:
        verdict = "FAILED"
    elif rate is None:
        verdict = "no base"
    elif rate.interval is None:
        verdict = "no verdict"
    elif rate.surely_below(1 - options.threshold):
        verdict = "SLOWER"
    elif tail and tail.surely_above(1 + options.p99_threshold):
        verdict = "LONGER TAIL"
    elif rate.surely_above(1 + options.threshold):
        verdict = "faster"
    else:
        verdict = "no clear change"
    cells = [
        str(found[title] or _plainly(before, after, counter))
        for title, counter in _COUNTERS.items()
    ]
    return [name + (before.busy_mark or after.busy_mark), *cells, verdict]


def _plainly(before: runs.Case, after: runs.Case, counter: str) -> str:
    """For a figure that has no ratio, because it is zero or absent."""
    values = [case.typical(counter) for case in (before, after)]
    return "-" if None in values else " to ".join(f"{value:.3g}" for value in values)


def _grown_waits(base: runs.Run, new: runs.Run) -> list[list[str]]:
    """Those that grew by a fifth, and by at least 2% of all that was waited."""
    rows = []
    for name, case in new.cases.items():
        if name not in base.cases or not base.cases[name].profiles:
            continue
        earlier = {(w["name"], w["kind"]): w["us_per_op"] for w in base.cases[name].waits()}
        waits = case.waits()
        total = sum(wait["us_per_op"] for wait in waits)
        for wait in waits:
            before, after = earlier.get((wait["name"], wait["kind"]), 0), wait["us_per_op"]
            if after > 1.2 * before and after - before > 0.02 * total:
                rows.append(
                    [name, f"{wait['name']} ({wait['kind']})", f"{before:.1f}", f"{after:.1f}"]
                )
    return rows


def _escape_markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&@#!~]", lambda match: "\\" + match[0], " ".join(text.split()))
