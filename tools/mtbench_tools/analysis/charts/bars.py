"""Charts with a line for each thing that is compared."""

from __future__ import annotations

from dataclasses import dataclass
from statistics import median

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mtbench_tools.analysis.charts.drawing import (
    BAD,
    GOOD,
    Picture,
    finish,
    label_axes,
    new_chart,
    wrap,
)
from mtbench_tools.analysis.numbers import plain
from mtbench_tools.analysis.ratios import Ratio


@dataclass
class Judged:
    label: str
    ratio: Ratio
    more_is_better: bool = True

    @property
    def colour(self) -> str:
        if self.ratio.surely_above(1) or self.ratio.surely_below(1):
            return GOOD if (self.ratio.value > 1) == self.more_is_better else BAD
        return "0.45"


def lines_for(labels: list[str]) -> tuple[Figure, Axes]:
    """The first label is at the top, at the height 0."""
    wrapped = [wrap(label) for label in labels]
    tallest = max(label.count("\n") for label in wrapped) + 1
    figure, (axes,) = new_chart(1, height=0.9 + (0.12 + 0.15 * tallest) * len(labels))
    axes.set_yticks(range(len(labels)), wrapped)
    axes.set_ylim(len(labels) - 0.4, -0.6)
    return figure, axes


def write_behind(axes: Axes, text: str, end: float, line: int) -> None:
    axes.annotate(text, (end, line), (6, 0), textcoords="offset points", va="center")


def bars(
    title: str, rows: list[tuple[str, list[float]]], unit: str, logarithmic: bool = False
) -> Picture:
    """The longest first."""
    rows = sorted(rows, key=lambda row: -median(row[1]))
    figure, axes = lines_for([label for label, _ in rows])
    axes.barh(range(len(rows)), [median(values) for _, values in rows], color="#9cc3e6")
    if any(len(values) > 1 for _, values in rows):
        dots = [(value, line) for line, (_, values) in enumerate(rows) for value in values]
        axes.plot(*zip(*dots), "k.", label="each repetition; the bar is their median")
    for line, (_, values) in enumerate(rows):
        write_behind(axes, plain(median(values)), max(values), line)
    label_axes(axes, unit, None, "x" if logarithmic else "")
    return finish(figure, title)


def intervals(title: str, rows: list[Judged], unit: str) -> Picture:
    figure, axes = lines_for([row.label for row in rows])
    for line, row in enumerate(rows):
        low, high = row.ratio.interval or (row.ratio.value, row.ratio.value)
        axes.plot([low, high], [line, line], color=row.colour, linewidth=2)
        axes.plot(row.ratio.value, line, "o", color=row.colour)
        write_behind(axes, str(row.ratio), high, line)
    axes.axvline(1, color="0.3", linewidth=1)
    axes.margins(x=0.25)
    axes.set_xlabel(f"{unit}, with its 95% interval: green is better, red worse, grey unclear")
    return finish(figure, title)
