"""Flame graphs, drawn by inferno-flamegraph or flamegraph.pl."""

from __future__ import annotations

import html
import re
import secrets
import shutil
from collections.abc import Mapping
from pathlib import Path

from mtbench_tools.child import filter_through
from mtbench_tools.errors import UnavailableError, UsageError
from mtbench_tools.folded import Stack, Stacks, as_frame, printable

_PACKAGED_SCRIPTS = (
    "/usr/share/perl5/Devel/NYTProf/flamegraph.pl",
    "/usr/share/perl5/vendor_perl/Devel/NYTProf/flamegraph.pl",
)

# flamegraph.pl turns angle brackets into round ones, so they pass through it in disguise. It also
# puts names into JavaScript strings without escaping backslashes, so those become a look-alike.
_DISGUISE = str.maketrans({"<": "\x01", ">": "\x02", "\\": "\N{REVERSE SOLIDUS OPERATOR}"})
_REVEAL = str.maketrans({"\x01": "&lt;", "\x02": "&gt;"})

# Renderers would read the end of "worker 2" as a weight.
_SPACE_BEFORE_LAST_NUMBER = re.compile(r" (?=[0-9.]+$)")


def find_renderer() -> str:
    for candidate in ("inferno-flamegraph", "flamegraph.pl", *_PACKAGED_SCRIPTS):
        if path := shutil.which(candidate):
            return path
    raise UnavailableError(
        "no flame graph renderer (inferno-flamegraph or flamegraph.pl) is installed; "
        "run: sudo apt-get install libdevel-nytprof-perl"
    )


def flame_graph(stacks: Stacks, title: str, unit: str, colors: str = "hot") -> str:
    return _draw({stack: str(weight) for stack, weight in stacks.items()}, title, unit, colors)


def differential(before: Stacks, after: Stacks, title: str, unit: str, scale: float = 0) -> str:
    """Draws `after`, red where a stack grew against `scale` times `before`, else blue.

    Without a scale, it is the stack's share of the whole that counts.
    """
    scale = scale or sum(after.values()) / sum(before.values())
    weights = {
        stack: f"{round(before.get(stack, 0) * scale)} {after.get(stack, 0)}"
        for stack in {*before, *after}
    }
    return _draw(weights, title, unit, "hot")


def notice(text: str) -> str:
    """A picture of one sentence, for a capture that worked and found nothing to draw."""
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" width="1200" height="60">'
        '<rect width="100%" height="100%" fill="#eee"/>'
        '<text x="600" y="36" text-anchor="middle" font-family="Verdana" font-size="17">'
        f"{html.escape(printable(text))}</text></svg>\n"
    )


def _draw(weights: Mapping[Stack, str], title: str, unit: str, colors: str) -> str:
    if not re.fullmatch(r"\w[\w /%.-]*", unit):
        raise UsageError(f"the unit {unit!r} may hold only letters, digits, spaces and / % . -")
    renderer = find_renderer()
    text = "".join(f"{_join(stack)} {weight}\n" for stack, weight in sorted(weights.items()))
    if Path(renderer).suffix == ".pl":
        text = text.translate(_DISGUISE)
    # One renderer escapes the title and the other does not, so it is put in afterwards.
    marker = secrets.token_hex(16)
    argv = [renderer, "--title", marker, "--countname", unit, "--colors", colors, "--hash"]
    # flamegraph.pl shortens labels by bytes, and may leave half a character.
    svg = filter_through(argv, text.encode()).decode(errors="ignore").translate(_REVEAL)
    return svg.replace(marker, html.escape(printable(title)))


def _join(stack: Stack) -> str:
    return ";".join(
        _SPACE_BEFORE_LAST_NUMBER.sub("\N{NO-BREAK SPACE}", as_frame(frame)) for frame in stack
    )
