"""The command line of tools/flamegraph."""

from __future__ import annotations

import argparse
from dataclasses import asdict
from pathlib import Path

from mtbench_tools import capture, cpp_names, debug_symbols, folded, render, window
from mtbench_tools.cpu import legibility, perf, report, unwinding
from mtbench_tools.errors import ToolError, UsageError
from mtbench_tools.target import Target, running_process


def main(argv: list[str]) -> None:
    options = _parse(argv)
    if options.check_renderer:
        render.find_renderer()
    elif options.check:
        _check(options.pid)
    elif options.render:
        _render(options)
    elif options.diff:
        _diff(options)
    else:
        capture.validate(options)
        _check(options.pid)
        with capture.open_target(options) as target:
            _capture(target, options)


def _parse(argv: list[str]) -> argparse.Namespace:
    parser = capture.new_parser("flamegraph", "Draws where a process spends its CPU time.")
    add = parser.add_argument
    add("--unwinding", choices=["auto", "fp", "dwarf"], default="auto", help="default: auto")
    add("--frequency", type=capture.parse_positive, metavar="HZ", help="samples per CPU second")
    add("--title", help="the heading of the graph")
    add("--unit", default="samples", help="what the weights of --render or --diff count")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--render", type=Path, metavar="FILE", help="draw FILE.folded as FILE.svg")
    add("--diff", type=Path, nargs=2, metavar=("BEFORE", "AFTER"), help="draw DIR/diff.svg")
    add("--check-renderer", action="store_true", help="only find out whether drawing can work")
    options = parser.parse_args(argv)
    if (options.render or options.diff) and (options.pid or options.command):
        raise UsageError("--render and --diff draw files, and take no --pid or command")
    return options


def _check(pid: int | None) -> None:
    render.find_renderer()
    cpp_names.check()
    if pid:
        running_process(pid)
    perf.check(pid)


def _render(options: argparse.Namespace) -> None:
    source: Path = options.render
    if source.suffix == ".svg":
        raise UsageError(f"--render takes folded stacks, and would overwrite {source}")
    svg = render.flame_graph(folded.read(source), options.title or source.stem, options.unit)
    source.with_suffix(".svg").write_text(svg, encoding="utf-8")


def _diff(options: argparse.Namespace) -> None:
    before, after = map(folded.read, options.diff)
    title = options.title or "Change in share: red grew, blue shrank"
    svg = render.differential(before, after, title, options.unit)
    options.out.mkdir(parents=True, exist_ok=True)
    (options.out / "diff.svg").write_text(svg, encoding="utf-8")


def _capture(target: Target, options: argparse.Namespace) -> None:
    if options.unwinding == "auto":
        method = unwinding.choose(target.executable)
    else:
        method = unwinding.Unwinding(options.unwinding)
    hertz = options.frequency or perf.DEFAULT_HERTZ[method]
    symbols = debug_symbols.of_program(target.executable, target.pid)
    with perf.attach(target.pid, method, hertz, options.out) as recorder:
        if options.controlled:
            window.record_controlled(recorder)
        else:
            window.record_timed(recorder, target, options.duration)
        samples = recorder.finish()
    if not samples.stacks:
        raise ToolError(f"no samples: {target.name} used no CPU; capture under load, or for longer")
    legibility.require(samples.stacks)

    summary = report.summarise(samples, method, hertz, symbols, perf.may_sample_kernel())
    svg = render.flame_graph(samples.stacks, options.title or f"CPU: {target.name}", "samples")
    capture.save(options.out / "cpu", samples.stacks, svg, asdict(summary))
    if not options.controlled:
        print(f"{report.table(summary)}\n\nFlame graph: {options.out / 'cpu.svg'}")
