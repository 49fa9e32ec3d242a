"""The command line and the steps that both capture tools share."""

from __future__ import annotations

import argparse
import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from mtbench_tools import folded
from mtbench_tools.errors import ToolError, UsageError
from mtbench_tools.target import Target, held_command, running_process

FORMAT_VERSION = 1
NEARLY_ALL = 0.9  # A capture that has nothing to show for this share of it is a failure.
_SECONDS_PER_UNIT = {"ms": 0.001, "s": 1, "": 1, "m": 60, "h": 3600}


def parse_duration(text: str) -> float:
    match = re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]+)?)(ms|s|m|h|)", text)
    if match is None or float(match[1]) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a duration such as 30, 250ms or 5m")
    return float(match[1]) * _SECONDS_PER_UNIT[match[2]]


def parse_positive(text: str) -> int:
    if not re.fullmatch(r"[1-9][0-9]{0,8}", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)


def new_parser(name: str, description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=name, description=description, allow_abbrev=False)
    add = parser.add_argument
    add("command", nargs="*", help="a command to run and capture; put -- before it")
    add("-p", "--pid", type=parse_positive, help="the running process to capture")
    add("-d", "--duration", "--time", type=parse_duration, help="how long: 30, 250ms, 5m")
    add("-o", "--out", type=Path, default=Path(), metavar="DIR", help="where files go (default: .)")
    add("--controlled", action="store_true", help="take the lines start and stop from stdin")
    add("--check", action="store_true", help="only find out whether a capture can work here")
    return parser


def validate(options: argparse.Namespace) -> None:
    if options.command:
        if options.pid or options.duration or options.controlled:
            raise UsageError("a command cannot go with --pid, --duration or --controlled")
    elif not options.pid:
        raise UsageError("give --pid PID --duration TIME, or -- COMMAND; see --help")
    elif options.controlled == bool(options.duration):
        raise UsageError("--pid needs either --duration or --controlled")


@contextmanager
def open_target(options: argparse.Namespace) -> Iterator[Target]:
    """Yields the target. A wrapped command's failure is raised last, so its profile is kept."""
    options.out.mkdir(parents=True, exist_ok=True)
    if not os.access(options.out, os.W_OK | os.X_OK):
        raise ToolError(f"cannot write in {options.out}; choose another --out")
    if not options.command:
        yield running_process(options.pid)
        return
    with held_command(options.command) as target:
        yield target
    if target.command is not None and target.command.returncode != 0:
        raise ToolError(f"{target.name} ended with status {target.command.returncode}")


def save(stem: Path, stacks: folded.Stacks, svg: str, summary: Mapping[str, object]) -> None:
    """Writes STEM.folded, .svg and .json. The JSON is last: a reader may take it for "done"."""
    stem.with_suffix(".folded").write_text(folded.dumps(stacks), encoding="utf-8")
    stem.with_suffix(".svg").write_text(svg, encoding="utf-8")
    document = json.dumps({"format_version": FORMAT_VERSION, **summary}, indent=1, allow_nan=False)
    stem.with_suffix(".json").write_text(document + "\n", encoding="utf-8")


def share(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


def describe_quality(unknown_frame_share: float, lost_event_share: float) -> str:
    return f"{unknown_frame_share:.1%} of frames unknown, {lost_event_share:.1%} of events lost"
