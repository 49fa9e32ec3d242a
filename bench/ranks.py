#!/usr/bin/env python3
"""The CPU time of two MPI ranks against that of two threads, in interleaved rounds.

bench/ranks.py [--rounds N] [--seconds S]
"""

from __future__ import annotations

import argparse
import json
import resource
import tempfile
from dataclasses import dataclass
from pathlib import Path

from harness import MTBENCH, SHOP, SHOP_WORKLOAD, held_server, login, output_of, spread

MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-n", "2"]
SELECTS = ["--mode", "access", "--tables", "100"]
SHOPS = ["--mode", "traffic", "--prefix", "shop", "--tenants", "10", "--tenant-rows", "20"]
SHOPS += ["--tenant", str(SHOP), "--workload", str(SHOP_WORKLOAD), "--connections", "20"]
WORKS = {
    "Selects on 2 connections": SELECTS,
    "Selects on 64 connections": [*SELECTS, "--connections", "64"],
    "The shop's transactions at 2,000 a second": [*SHOPS, "--rate", "2000"],
}


@dataclass
class Cost:
    cpu: float  # In microseconds, of all processes and the launcher.
    operations: int


def cost_of(command: list[str], time: str) -> Cost:
    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return 1e6 * (usage.ru_utime + usage.ru_stime)

    before = used()
    flags = [
        "--time",
        time,
        "--warmup",
        "0",
        "--threads",
        "2",
        "--benchmark_format=json",
        "--quiet",
    ]
    row = json.loads(output_of(*command, *flags))["benchmarks"][0]
    return Cost(used() - before, row["iterations"])


def compare(command: list[str], rounds: int, seconds: int) -> str:
    """What a run takes whatever its length, such as MPI's start, is measured apart."""
    sides = {"threads": command, "ranks": [*MPIRUN, *command]}
    each: dict[str, list[float]] = {side: [] for side in sides}
    fixed: dict[str, list[float]] = {side: [] for side in sides}
    for number in range(rounds):
        for side in sorted(sides, reverse=number % 2 == 1):
            brief, long = (cost_of(sides[side], time) for time in ("20ms", f"{seconds}s"))
            each[side].append((long.cpu - brief.cpu) / (long.operations - brief.operations))
            fixed[side].append(brief.cpu / 1000)
    ratios = [ranks / threads for ranks, threads in zip(each["ranks"], each["threads"])]
    lines = [
        f"  {side:8} {spread(each[side])} us for each; {spread(fixed[side], 0)} ms in a brief run"
        for side in sides
    ]
    return "\n".join([*lines, f"  ranks over threads: {spread(ratios, 3)}"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--seconds", type=int, default=6)
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory(dir="/var/tmp") as folder,
        held_server(Path(folder, "sandbox"), "--durability", "off") as socket,
    ):
        for name, flags in WORKS.items():
            print(name, flush=True)
            print(compare([MTBENCH, *login(socket), *flags], options.rounds, options.seconds))


if __name__ == "__main__":
    main()
