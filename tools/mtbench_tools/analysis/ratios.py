"""Ratios between two runs. mtbench sets the cases of one run against each other in the same way."""

from __future__ import annotations

import math
from dataclasses import dataclass
from statistics import NormalDist, fmean, variance

from scipy.special import stdtrit  # The quantile of Student's t, without the slow scipy.stats.

LEAST_REPETITIONS = 3


@dataclass
class Ratio:
    value: float
    interval: tuple[float, float] | None  # None with too few repetitions.
    digits: int = 2

    def __str__(self) -> str:
        value, *ends = (f"{each:.{self.digits}f}" for each in (self.value, *(self.interval or ())))
        return f"{value}x ({' to '.join(ends)})" if ends else f"{value}x"

    def surely_below(self, limit: float) -> bool:
        return self.interval is not None and self.interval[1] < 1 and self.value < limit

    def surely_above(self, limit: float) -> bool:
        return self.interval is not None and self.interval[0] > 1 and self.value > limit


def ratio(base: list[float], new: list[float], confidence: float) -> Ratio | None:
    """Of the geometric means, by Welch's t on the logarithms. None unless all are positive."""
    if not base or not new or min(*base, *new) <= 0:
        return None
    logs = [[math.log(value) for value in side] for side in (base, new)]
    difference = fmean(logs[1]) - fmean(logs[0])
    if min(len(base), len(new)) < LEAST_REPETITIONS:
        return Ratio(math.exp(difference), None)

    errors = [variance(side) / len(side) for side in logs]
    margin = 0.0
    if sum(errors) > 0:
        freedom = sum(errors) ** 2 / sum(e**2 / (len(side) - 1) for e, side in zip(errors, logs))
        margin = float(stdtrit(freedom, (1 + confidence) / 2)) * math.sqrt(sum(errors))
    return Ratio(
        math.exp(difference), (math.exp(difference - margin), math.exp(difference + margin))
    )


def paired(repetitions: list[tuple[float, ...]], confidence: float) -> Ratio | None:
    """From the ratios of paired comparisons, each with the two ends of its 95% interval."""
    if not repetitions:
        return None
    middle = fmean(math.log(value) for value, _, _ in repetitions)
    margin = math.hypot(*(math.log(high / low) / 2 for _, low, high in repetitions))
    quantile = NormalDist().inv_cdf
    margin *= quantile((1 + confidence) / 2) / quantile(0.975) / len(repetitions)
    return Ratio(math.exp(middle), (math.exp(middle - margin), math.exp(middle + margin)), 3)
