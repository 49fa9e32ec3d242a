"""The command line of tools/syncs."""

from __future__ import annotations

import argparse
import json
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path

from mtbench_tools import bpftrace, capture, window
from mtbench_tools.errors import ToolError, UnavailableError, UsageError
from mtbench_tools.syncs import tally
from mtbench_tools.target import running_process


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="syncs", description="Counts a server's syncs, as JSON.")
    add = parser.add_argument
    add("-p", "--pid", type=capture.parse_positive, help="the running process to trace")
    add("-d", "--duration", type=capture.parse_duration, help="how long: 30, 250ms, 5m")
    add("--controlled", action="store_true", help="take the lines start and stop from stdin")
    add("--check", action="store_true", help="only find out whether tracing can work here")
    options = parser.parse_args(argv)
    if options.check:
        _check()
        return
    if not options.pid or options.controlled == bool(options.duration):
        raise UsageError("give --pid, and either --duration or --controlled")
    target = running_process(options.pid)
    _check()

    source = Path(__file__).with_name("syncs.bt").read_text(encoding="utf-8")
    # The pool is left last: its reader ends only when bpftrace has.
    with ThreadPoolExecutor(1) as pool, bpftrace.attach(target.pid, source) as tracer:
        counted = pool.submit(tally.tally, _syncs(tracer.lines()))
        if options.controlled:
            window.record_controlled(tracer)
        else:
            window.record_timed(tracer, target, options.duration)
        tracer.detach()
        print(json.dumps(asdict(counted.result())))


def _check() -> None:
    bpftrace.check()
    if not Path("/sys/kernel/btf/vmlinux").exists():
        raise UnavailableError("files cannot be named; boot a kernel with CONFIG_DEBUG_INFO_BTF")


def _syncs(lines: Iterable[bytes]) -> Iterator[tally.Sync]:
    for line in lines:
        if line.startswith(b'{"type": "lost_events"'):
            raise ToolError("the kernel dropped events, so the count would be too low")
        if line.startswith(b'{"type": "printf"'):
            yield tally.parse(json.loads(line.decode(errors="replace"))["data"])
