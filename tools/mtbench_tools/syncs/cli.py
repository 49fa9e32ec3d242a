"""The command line of tools/syncs."""

from __future__ import annotations

import argparse
import json
import os
from dataclasses import asdict
from pathlib import Path

from mtbench_tools import bpftrace, capture, window
from mtbench_tools.errors import UnavailableError, UsageError
from mtbench_tools.syncs import tally
from mtbench_tools.target import Target, running_process

_TRIAL_SECONDS = 0.001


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
        _count(running_process(os.getpid()), _TRIAL_SECONDS)
        return
    if not options.pid or options.controlled == bool(options.duration):
        raise UsageError("give --pid, and either --duration or --controlled")
    target = running_process(options.pid)
    _check()
    print(json.dumps(asdict(_count(target, options.duration))))


def _check() -> None:
    bpftrace.check_host()
    if not Path("/sys/kernel/btf/vmlinux").exists():
        raise UnavailableError("files cannot be named; boot a kernel with CONFIG_DEBUG_INFO_BTF")


def _count(target: Target, seconds: float | None) -> tally.Tally:
    """Without `seconds`, standard input marks the window."""
    source = Path(__file__).with_name("syncs.bt").read_text(encoding="utf-8")
    with bpftrace.attach(target.pid, source) as tracer:
        if seconds is None:
            window.record_controlled(tracer)
        else:
            window.record_timed(tracer, target, seconds)
        return tally.tally(tally.parse(tracer.finish()))
