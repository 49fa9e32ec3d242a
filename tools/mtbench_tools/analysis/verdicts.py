"""The gate's decision on one match."""

from __future__ import annotations

from dataclasses import dataclass

from mtbench_tools.analysis import ratios
from mtbench_tools.analysis.matches import Match

# By title: the figure, and the start of the names of its ratio in a paired run.
FIGURES = {
    "throughput": ("items_per_second", ""),
    "p99": ("p99_us", "p99_"),
    "syncs/op": ("syncs_per_op", "syncs_"),
    "misses/op": ("cache_misses_per_op", "misses_"),
    "server CPU/op": ("server_cpu_us_per_op", "server_cpu_"),
}
NO_VERDICT = "no verdict"
NO_BASE = "no base"
ONLY_A_BOUND = "only a bound"
UNDECIDED = {NO_VERDICT, NO_BASE, ONLY_A_BOUND}


def figure_of(match: Match, title: str) -> str:
    """What a server gets through is a search's answer, and its p99 is only the goal's."""
    of_search = {"throughput": "capacity_tenants", "p99": "goal_p99_us"}
    is_search = "capacity" in (match.base.kind, match.new.kind)
    return of_search[title] if is_search and title in of_search else FIGURES[title][0]


@dataclass
class Gate:
    threshold: float
    p99_threshold: float
    confidence: float
    is_strict: bool = False  # Whether sides that were not paired must rule a regression out too.

    def ratio(self, match: Match, title: str) -> ratios.Ratio | None:
        figure, prefix = figure_of(match, title), FIGURES[title][1]
        if not match.is_paired:
            return ratios.ratio(
                match.base.values(figure), match.new.values(figure), self.confidence
            )
        return ratios.paired(match.new.paired_ratios(prefix), self.confidence)

    def verdict(self, match: Match) -> str:
        """In capitals if it fails the gate."""
        rate, tail = self.ratio(match, "throughput"), self.ratio(match, "p99")
        if not match.new.repetitions:
            return "MISSING"
        if match.new.error:
            return "FAILED"
        is_longer = tail is not None and tail.surely_above(1 + self.p99_threshold)
        if match.base.repetitions and (match.base.is_rare or match.new.is_rare):
            # The row of the whole mix has the verdict on the rate.
            return "LONGER TAIL" if is_longer else "too rare"
        if rate is None:
            return NO_BASE
        if rate.value != 1 and (match.new if rate.value < 1 else match.base).is_lower_bound:
            return ONLY_A_BOUND
        if rate.interval is None:
            return NO_VERDICT
        if rate.surely_below(1 - self.threshold):
            return "SLOWER"
        if is_longer:
            return "LONGER TAIL"
        may_be_worse = rate.interval[0] < 1 - self.threshold
        if match.new.in_any("target_per_second") and tail and tail.interval:
            may_be_worse |= tail.interval[1] > 1 + self.p99_threshold
        if may_be_worse and (match.is_paired or self.is_strict):
            return NO_VERDICT
        return "faster" if rate.surely_above(1 + self.threshold) else "no clear change"
