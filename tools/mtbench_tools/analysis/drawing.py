"""The look that all charts share."""

from __future__ import annotations

import base64
import io
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, NullFormatter

# A dollar in a label is a dollar, not the start of a formula.
matplotlib.rcParams.update({"text.parse_math": False, "font.size": 9, "svg.hashsalt": "mtbench"})

_WIDTH = 10.0


@dataclass
class Picture:
    title: str
    source: str  # A data URI. As an image, an SVG runs no script and loads nothing.

    @classmethod
    def of_svg(cls, title: str, svg: bytes) -> Picture:
        return cls(title, "data:image/svg+xml;base64," + base64.b64encode(svg).decode())


def styles() -> Iterator[dict[str, Any]]:
    """Line styles, of which the first forty differ."""
    while True:
        for dashes, colour in product(("-", "--", ":", "-."), range(10)):
            yield {"linestyle": dashes, "color": f"C{colour}"}


def new_chart(panels: int, height: float = 3.4) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(_WIDTH, height), layout="constrained")
    every = [figure.add_subplot(1, panels, i + 1) for i in range(panels)]
    for axes in every:
        axes.grid(alpha=0.3)
        axes.set_axisbelow(True)
        axes.spines[["top", "right"]].set_visible(False)
    return figure, every


def label_axes(axes: Axes, x: str, y: str, logarithmic: str = "") -> None:
    """`logarithmic` holds "x", "y" or both. A linear axis starts at zero."""
    axes.set(xlabel=x, ylabel=y)
    for name, axis in (("x", axes.xaxis), ("y", axes.yaxis)):
        if name in logarithmic:
            axes.set(**{f"{name}scale": "log"})
            low, high = axis.get_view_interval()
            axis.set_minor_formatter(_plain_numbers() if high < 12 * low else NullFormatter())
        else:
            axes.set(**{f"{name}lim": (0, 1.05 * axis.get_data_interval()[1] or 1)})
        axis.set_major_formatter(_plain_numbers())


def wrap(label: str, width: int = 70) -> str:
    return "\n".join(textwrap.wrap(label, width, max_lines=3, placeholder="..."))


def finish(figure: Figure, title: str) -> Picture:
    """Puts the legend of the first panel under the chart."""
    handles, labels = figure.axes[0].get_legend_handles_labels()
    width, height = figure.get_size_inches()
    legend = figure.legend(
        handles,
        [wrap(label, 140) for label in labels],
        loc="lower left",
        frameon=False,
        ncols=2 if max(map(len, labels)) < 65 else 1,
    )
    figure.draw_without_rendering()
    taken = legend.get_window_extent().height / figure.dpi + 0.1
    figure.set_size_inches(width, height + taken)
    share = taken / (height + taken)
    figure.set_layout_engine("constrained", rect=(0, share, 1, 1 - share))
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return Picture.of_svg(title, svg.getvalue())


def _plain_numbers() -> Any:
    large = EngFormatter(sep="")
    return lambda value, _position: large.format_eng(value) if value >= 1000 else f"{value:g}"
