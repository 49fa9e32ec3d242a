"""The command line of tools/contention."""

from __future__ import annotations

import argparse
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from mtbench_tools import bpftrace, capture, cpp_names, debug_symbols, render, window
from mtbench_tools.errors import ToolError
from mtbench_tools.locks import (
    dump,
    legibility,
    naming,
    probe_points,
    program,
    report,
    uprobes,
    waits,
)
from mtbench_tools.locks.address_space import AddressSpace
from mtbench_tools.target import Target, running_process


def main(argv: list[str]) -> None:
    options = _parse(argv)
    if options.check:
        _check()
        _try_out(running_process(options.pid or os.getpid()))
        return
    capture.validate(options)
    _check()
    with capture.open_target(options) as target:
        _capture(target, options)


def _parse(argv: list[str]) -> argparse.Namespace:
    parser = capture.new_parser("contention", "Ranks the locks that a server's threads wait for.")
    add = parser.add_argument
    add("--names", type=Path, metavar="FILE", help="ADDRESS<TAB>NAME lines, read after the capture")
    add(
        "--wait-function",
        action="append",
        default=[],
        metavar="NAME",
        help="count condition waits below this function as lock waits; may be repeated",
    )
    add("--title", help="the heading of the graph")
    return parser.parse_args(argv)


def _check() -> None:
    render.find_renderer()
    cpp_names.check()
    bpftrace.check_host()


def _try_out(target: Target) -> None:
    """Runs the real program, because a bpftrace that takes a simpler one may still refuse it."""
    space = AddressSpace(target.pid)
    with probe_points.find(target, space) as points, _attach(target.pid, points) as tracer:
        tracer.start()
        tracer.stop()
        dump.parse(tracer.finish())


@contextmanager
def _attach(pid: int, points: probe_points.ProbePoints) -> Iterator[bpftrace.Tracer]:
    conditions = points.condition_waits
    source = program.build(conditions.uprobe, points.latch_wait.uprobe if points.latch_wait else "")
    with (
        bpftrace.attach(pid, source) as tracer,
        uprobes.extend(tracer.pid, pid, conditions.path, conditions.offsets),
    ):
        yield tracer


def _capture(target: Target, options: argparse.Namespace) -> None:
    symbols = debug_symbols.of_program(target.executable, target.pid)
    space = AddressSpace(target.pid)
    with probe_points.find(target, space) as points, _attach(target.pid, points) as tracer:
        if options.controlled:
            window.record_controlled(tracer)
        elif target.command is not None:  # It loads its files only now, and is gone by the end.
            window.record_timed(tracer, target, None, meanwhile=space.refresh)
        else:
            window.record_timed(tracer, target, options.duration)
        names = naming.read_names(options.names)
        space.refresh()
        maps = dump.parse(tracer.finish())
    if not maps.saw_activity:
        raise ToolError(
            f"no events: {target.name} was not seen to run; capture under load, or for longer"
        )

    blocked = waits.interpret(maps, space, names, options.wait_function)
    summary = report.summarise(blocked, maps, tracer.seconds, symbols)
    legibility.require(maps, space, summary.unknown_frame_share)
    stacks = report.lock_stacks(blocked)
    title = options.title or f"Lock waits: {target.name}"
    if stacks:
        svg = render.flame_graph(stacks, title, "us", colors="aqua")
    else:
        svg = render.notice(f"{title}: none in {tracer.seconds:.1f} s")
    capture.save(options.out / "locks", stacks, svg, asdict(summary))
    if not options.controlled:
        print(f"{report.table(summary)}\n\nFlame graph: {options.out / 'locks.svg'}")
