"""One function for each chart. Each picks its rows by their figures, and may find none."""

from __future__ import annotations

from mtbench_tools.analysis.charts import comparisons, curves, profiles, searches, timelines
from mtbench_tools.analysis.charts.drawing import Picture
from mtbench_tools.analysis.charts.entries import entries_of
from mtbench_tools.analysis.runs import Run

# Those that back an answer come first.
_CHARTS = (
    searches.capacity,
    searches.tuning,
    comparisons.pairs,
    timelines.meanwhile,
    timelines.lag,
    curves.active_set,
    curves.lookups,
    timelines.creation,
    timelines.growth,
    comparisons.durations,
    comparisons.side_by_side,
    profiles.time_split,
    profiles.waits_and_stacks,
)


def draw(runs: list[Run]) -> list[Picture]:
    entries = entries_of(runs)
    return [picture for chart in _CHARTS for picture in chart(entries)]
