"""The look that all charts share."""

from __future__ import annotations

import base64
import io
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter

# A dollar in a label is a dollar, not the start of a formula.
matplotlib.rcParams.update({"text.parse_math": False, "font.size": 9, "svg.hashsalt": "mtbench"})

GOOD = "#1a7f37"
BAD = "#c0392b"

_WIDTH = 10.0


@dataclass
class Picture:
    title: str
    source: str  # A data URI. As an image, an SVG runs no script and loads nothing.
    frame_height: int | None = None  # If it has scripts, which get a frame that is walled off.

    @classmethod
    def of_svg(cls, title: str, svg: bytes) -> Picture:
        return cls(title, "data:image/svg+xml;base64," + base64.b64encode(svg).decode())

    @classmethod
    def of_flame_graph(cls, title: str, svg: bytes) -> Picture:
        picture = cls.of_svg(title, svg)
        if height := re.search(rb'<svg [^>]*\bheight="(\d+)', svg):
            picture.frame_height = int(height[1])
        return picture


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


def label_axes(axes: Axes, x: str, y: str | None, logarithmic: str = "") -> None:
    """`logarithmic` holds "x", "y" or both. A linear axis starts at zero."""
    for name, axis, label in (("x", axes.xaxis, x), ("y", axes.yaxis, y)):
        if label is None:
            continue
        axis.set_label_text(label)
        if name in logarithmic:
            axes.set(**{f"{name}scale": "log"})
            low, high = axis.get_view_interval()
            if 5 * low < high < 300 * low:
                axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            axis.set_minor_formatter(_plain_numbers() if high <= 5 * low else NullFormatter())
        else:
            highest = axis.get_data_interval()[1]  # Minus infinity if nothing was plotted.
            axes.set(**{f"{name}lim": (0, 1.05 * highest if highest > 0 else 1)})
        axis.set_major_formatter(_plain_numbers())


def write_at_line(axes: Axes, x: float, text: str, place: int = 0) -> None:
    """Names a vertical line, on the side that has room. Each `place` is one row further down."""
    is_right = axes.transLimits.transform(axes.transScale.transform((x, 1)))[0] > 0.5
    axes.annotate(
        text,
        (x, 1),
        (-4 if is_right else 4, -12 * (place + 1)),
        xycoords=axes.get_xaxis_transform(),
        textcoords="offset points",
        ha="right" if is_right else "left",
        bbox={"facecolor": "white", "edgecolor": "none", "alpha": 0.8, "pad": 1},
    )


def wrap(label: str, width: int = 70) -> str:
    return "\n".join(textwrap.wrap(label, width, max_lines=3, placeholder="..."))


def finish(figure: Figure, title: str) -> Picture:
    _add_legend(figure)
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return Picture.of_svg(title, svg.getvalue())


def _add_legend(figure: Figure) -> None:
    """That of the first panel, under the chart."""
    handles, labels = figure.axes[0].get_legend_handles_labels()
    if not labels:
        return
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


def _plain_numbers() -> Any:
    large = EngFormatter(sep="")
    return lambda value, _position: large.format_eng(value) if value >= 1000 else f"{value:g}"
