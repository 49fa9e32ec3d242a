#!/usr/bin/env python3
"""Times a dump and a restore of shop tenants with `--mode backup` and by hand, in turn.

Needs `tools/setup`. By hand, the tools are timed from outside; mtbench only keeps the servers up.
"""

from __future__ import annotations

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from harness import MTBENCH, SHOP, held_server, login, output_of, spread

STEPS = ("dump", "restore")
DUMP_OPTIONS = (
    "--single-transaction",
    "--routines",
    "--events",
    "--hex-blob",
    "--no-tablespaces",
    "--default-character-set=utf8mb4",
)


@dataclass
class Source:
    sandbox: Path
    tenants: int
    mysqld: str | None

    @property
    def flags(self) -> list[str]:
        return ["--mysqld", self.mysqld] if self.mysqld else []

    def tool(self, name: str) -> Path:
        return Path(self.mysqld).parent / name if self.mysqld else Path(name)

    def mtbench(self, *flags: str) -> str:
        return output_of(MTBENCH, "--sandbox", self.sandbox, *self.flags, "--quiet", *flags)


def with_mtbench(source: Source) -> dict[str, float]:
    report = source.mtbench("--mode", "backup", "--no-mydumper", "--benchmark_format=json")
    rows = json.loads(report)["benchmarks"]
    return {
        step: next(row for row in rows if row["name"].startswith(f"backup/{step}/"))["real_time"]
        / 1e6
        for step in STEPS
    }


def by_hand(source: Source) -> dict[str, float]:
    file = source.sandbox.with_name("dump.sql")
    schemas = [f"mtbench_{number}" for number in range(source.tenants)]
    with held_server(source.sandbox, *source.flags) as socket:
        options = [*login(socket), *DUMP_OPTIONS, f"--result-file={file}", "--databases", *schemas]
        # As in mtbench, every table has been read, and then closed by the global lock.
        output_of(source.tool("mysqldump"), *options)
        output_of(source.tool("mysql"), *login(socket), "-e", "FLUSH TABLES")
        began = time.monotonic()
        output_of(source.tool("mysqldump"), *options)
        dumped = time.monotonic() - began

    empty = source.sandbox.with_name("empty")
    with held_server(empty, *source.flags) as socket, file.open() as statements:
        began = time.monotonic()
        subprocess.run([source.tool("mysql"), *login(socket)], stdin=statements, check=True)
        restored = time.monotonic() - began
    shutil.rmtree(empty)
    return {"dump": dumped, "restore": restored}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tenants", type=int, nargs="?", default=100, help="how many (100)")
    parser.add_argument("--rounds", type=int, default=5, help="runs of each (5)")
    parser.add_argument("--mysqld", help="the server program, if not the installed one")
    options = parser.parse_args()

    ours, theirs = [], []
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        source = Source(Path(folder) / "source", options.tenants, options.mysqld)
        size = ["--tenants", str(source.tenants), "--tenant-rows", "10"]
        source.mtbench("--mode", "create", "--tenant", str(SHOP), *size)
        for number in range(1, options.rounds + 1):
            ours.append(with_mtbench(source))
            theirs.append(by_hand(source))
            print(f"Round {number}: {ours[-1]}, by hand {theirs[-1]}", file=sys.stderr)

    print("| Step | mtbench, seconds | By hand | Ratio |")
    print("|---|---|---|---|")
    for step in STEPS:
        mine, hand = ([times[step] for times in side] for side in (ours, theirs))
        ratios = [one / other for one, other in zip(mine, hand, strict=True)]
        print(f"| {step} | {spread(mine)} | {spread(hand)} | {spread(ratios, 2)} |")


if __name__ == "__main__":
    main()
