"""tools/compare: the regression gate."""

from __future__ import annotations

import argparse
import math
from pathlib import Path

from mtbench_tools.analysis import differences, loading, matches, ratios, runs, verdicts
from mtbench_tools.analysis.matches import Match
from mtbench_tools.analysis.tables import Table
from mtbench_tools.errors import ToolError, UsageError

_FALSE_ALARM_RATE = 0.05


class NoVerdictError(ToolError):
    """With the status that makes `git bisect run` pass over a commit."""

    status = 125


def main(argv: list[str]) -> None:
    options = _parse(argv)
    base = loading.load(options.base)
    if options.new:
        new = loading.load(options.new)
        found, settings = matches.between(base, new), runs.differing_settings([base, new])
    else:
        found = matches.within(base, options.by)
        settings = base.settings_that_differ(found[0].base, found[0].new)
    # The false alarms of all cases add up. Each case has two gated figures, on one side each.
    judged = max(1, sum(bool(match.base.repetitions) for match in found))
    confidence = 1 - _FALSE_ALARM_RATE / judged
    gate = verdicts.Gate(
        options.threshold, options.p99_threshold, confidence, options.require_verdict
    )

    tables = [
        Table(
            f"New over base, with {gate.confidence:.1%} intervals",
            ["case", *verdicts.FIGURES, "verdict"],
            [_row(match, gate) for match in found],
        ),
        Table(
            "Settings that differ",
            ["setting", "base", "new"],
            [[k, *v] for k, v in settings.items()],
        ),
        *differences.tables(found),
    ]
    render = Table.as_markdown if options.markdown else Table.as_text
    print("\n\n".join(render(table) for table in tables if table.rows))
    _draw(found, options.out)
    _conclude(found, gate, options.require_verdict)


def _parse(argv: list[str]) -> argparse.Namespace:
    def percent(text: str) -> float:
        value = float(text.rstrip("%"))
        if not math.isfinite(value) or value < 0:
            raise argparse.ArgumentTypeError(f"takes a percentage of 0 or more, not {text}")
        return value / 100

    parser = argparse.ArgumentParser(
        prog="compare", description="Compares the sides of one run of mtbench, or two runs."
    )
    add = parser.add_argument
    add("base", type=Path, help="a folder of --out, or a file of --benchmark_out")
    add("new", type=Path, nargs="?", help="the same, if the sides ran apart")
    add("--by", metavar="LABEL", help="what makes the sides of a run that varies several things")
    add("--threshold", type=percent, default="10", help="percent of throughput that may go (10)")
    add("--p99-threshold", type=percent, default="50", help="percent that p99 may grow (50)")
    add("--require-verdict", action="store_true", help="exit with 125 if a case has none")
    add("--out", type=Path, metavar="DIR", help="for flame graphs, if not beside the new profiles")
    add("--markdown", action="store_true", help="print Markdown, for a pull request")
    options = parser.parse_args(argv)
    if options.new and options.by:
        raise UsageError("--by is for the sides of one run; leave it out")
    return options


def _row(match: Match, gate: verdicts.Gate) -> list[str]:
    cells = [
        str(gate.ratio(match, title) or _plainly(match, verdicts.figure_of(match, title)))
        for title in verdicts.FIGURES
    ]
    return [match.name + (match.base.busy_mark or match.new.busy_mark), *cells, gate.verdict(match)]


def _plainly(match: Match, figure: str) -> str:
    """For a figure that has no ratio, because it is zero or absent."""
    values = [case.typical(figure) for case in (match.base, match.new)]
    return "-" if None in values else " to ".join(f"{value:.3g}" for value in values)


def _draw(found: list[Match], folder: Path | None) -> None:
    try:
        files = [file for match in found for file in differences.draw(match, folder)]
    except (ToolError, OSError) as error:  # The verdict stands without pictures.
        print(f"\nNo differential flame graph: {error}")
        return
    if files:
        print("\nDifferential flame graphs:", *files, sep="\n  ")


def _conclude(found: list[Match], gate: verdicts.Gate, require_verdict: bool) -> None:
    given = [gate.verdict(match) for match in found]
    if verdicts.NO_VERDICT in given:
        print(
            "\nAn interval reaches past the threshold: give mtbench a longer --time, "
            "and a smaller --precision."
            if found[0].is_paired
            else f"\nToo few repetitions for a verdict: run both sides with "
            f"--benchmark_repetitions={ratios.LEAST_REPETITIONS} or more, or with --paired."
        )
    if bad := sum(map(str.isupper, given)):
        raise ToolError(f"{bad} of {len(given)} cases regressed, failed or went missing")
    if require_verdict and verdicts.UNDECIDED & set(given):
        raise NoVerdictError("a case has no verdict")
