#!/usr/bin/env python3
"""Counts the alarms of paired comparisons whose truth is known. See docs/results.md."""

from __future__ import annotations

import argparse
import json
import shlex
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from harness import MTBENCH, ROOT

LOAD = "--mode access --tables 100 --threads 1"


def slowed(server: str, percent: float, folder: Path) -> Path:
    """A program that is `server`, with a loop of one session slower by so much."""
    script = folder / "slowed"
    library = shlex.quote(str(ROOT / "build/tests/libslow_replies.so"))
    script.write_text(
        f'#!/bin/sh\nSLOWER_BY={percent} LD_PRELOAD={library} exec {shlex.quote(server)} "$@"\n'
    )
    script.chmod(0o755)
    return script


def compare(sides: str, flags: list[str], seed: int, folder: Path) -> tuple[dict[str, float], bool]:
    """The second side's row, and whether the gate raised an alarm at 3%."""
    out = folder / f"run-{seed}"
    command = [MTBENCH, "--paired", "--mysqld", sides, "--seed", str(seed)]
    subprocess.run([*command, *flags, "--out", str(out)], check=True, capture_output=True)
    gate = subprocess.run([ROOT / "tools/compare", out, "--threshold", "3"], capture_output=True)
    rows = json.loads((out / "result.json").read_text())["benchmarks"]
    return next(row for row in rows if "ratio" in row), gate.returncode != 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--slower-by", type=float, default=0, metavar="PERCENT")
    parser.add_argument("--mysqld", default=shutil.which("mariadbd") or "/usr/sbin/mariadbd")
    parser.add_argument("flags", nargs="*", default=LOAD.split(), help=f"after --; default: {LOAD}")
    options = parser.parse_args()

    truth = 1 - options.slower_by / 100
    alarms = misses = 0
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        other = slowed(options.mysqld, options.slower_by, folder) if truth < 1 else options.mysqld
        for seed in range(options.runs):
            began = time.monotonic()
            row, alarm = compare(f"{options.mysqld},{other}", options.flags, seed, folder)
            alarms += alarm
            misses += not row["ratio_low"] <= truth <= row["ratio_high"]
            print(
                f"{row['ratio']:.3f} ({row['ratio_low']:.3f} to {row['ratio_high']:.3f}), "
                f"{row['rounds']:.0f} rounds, {time.monotonic() - began:.0f} s, "
                f"other work {row['foreign_cpu_share']:.0%}{', ALARM' if alarm else ''}",
                flush=True,
            )
    print(f"Of {options.runs}: {alarms} alarms, and {misses} intervals without {truth:g}")


if __name__ == "__main__":
    main()
