#!/usr/bin/env python3
"""Times the outside tools on shop tenants, through mtbench and by hand, in turn.

Needs `tools/setup --tests`. By hand, they are timed from outside on servers that mtbench keeps up.
"""

from __future__ import annotations

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from harness import MTBENCH, SHOP, Tools, held_server, login, output_of, spread

DUMP = ["--single-transaction", "--routines", "--events", "--hex-blob", "--no-tablespaces"]
CHANGE = "COMMENT='copied'"
PT_OSC = [
    *("pt-online-schema-change", "--no-version-check", "--recursion-method=none", "--execute"),
    *("--alter-foreign-keys-method=rebuild_constraints", "--preserve-triggers", "--alter", CHANGE),
]

Seconds = dict[str, float]  # By the start of a row's name.


@dataclass
class Source:
    sandbox: Path
    tenants: int
    mysqld: Path | None

    @property
    def flags(self) -> list[str]:
        return ["--mysqld", str(self.mysqld)] if self.mysqld else []

    @property
    def schemas(self) -> list[str]:
        return [f"mtbench_{number}" for number in range(self.tenants)]

    def mtbench(self, *flags: str) -> Seconds:
        quietly = ["--quiet", "--benchmark_format=json"]
        report = output_of(MTBENCH, "--sandbox", self.sandbox, *self.flags, *quietly, *flags)
        return {
            row["name"].partition("/tables:")[0]: row["real_time"] * row["iterations"] / 1e6
            for row in json.loads(report)["benchmarks"]
            if not row["name"].endswith("/p99")
        }


def with_mtbench(source: Source) -> Seconds:
    idle = ["--rate", "1", "--time", "1ms"]
    online = ["--alter-tool", "pt-osc", "--threads", "1"]
    return {
        **source.mtbench("--mode", "move", "--move-by", "dump", *idle),
        **source.mtbench("--mode", "backup", "--no-mydumper"),
        **source.mtbench("--mode", "alter", "--alter-sql", f"ALTER TABLE orders {CHANGE}", *online),
    }


def timed(command: list[str], statements: Path = Path("/dev/null")) -> float:
    with statements.open() as text:
        began = time.monotonic()
        subprocess.run(command, stdin=text, capture_output=True, check=True)
        return time.monotonic() - began


def back_up_files(server: Tools, folder: Path) -> float:
    command = ["mariadb-backup", *login(server.socket), "--backup", f"--target-dir={folder}"]
    if server.mysqld:
        server.sql("INSTALL PLUGIN clone SONAME 'mysql_clone.so'")
        command = server.command("mysql", "-e", f"CLONE LOCAL DATA DIRECTORY='{folder}'")
    os.sync()
    seconds = timed(command)
    if server.mysqld:
        server.sql("UNINSTALL PLUGIN clone")
    shutil.rmtree(folder)
    return seconds


def by_hand(source: Source) -> Seconds:
    work = source.sandbox.with_name("by-hand")
    work.mkdir()
    times = {}
    with held_server(source.sandbox, *source.flags) as socket:
        server = Tools(socket, source.mysqld)

        def dump(name: str, schemas: list[str]) -> float:
            (work / name).unlink(missing_ok=True)  # To overwrite a file takes ext4 longer.
            options = [*DUMP, f"--result-file={work / name}", "--databases", *schemas]
            return timed(server.command("mysqldump", *options))

        cold_dump = dump("one", source.schemas[:1])
        # As in mtbench, every table has been read, and then closed by the global lock.
        dump("all", source.schemas)
        server.sql("FLUSH TABLES")
        times["backup/physical"] = back_up_files(server, work / "files")
        times["backup/dump"] = dump("all", source.schemas)
        times["backup/tenant_dump"] = dump("one", source.schemas[:1])

    with held_server(work / "empty", *source.flags) as socket:
        server = Tools(socket, source.mysqld)
        times["move/dump"] = cold_dump + timed(server.command("mysql"), work / "one")
        server.sql("DROP DATABASE mtbench_0")
        times["backup/restore"] = timed(server.command("mysql"), work / "all")
        server.sql("DROP DATABASE mtbench_0")
        times["backup/tenant_restore"] = timed(server.command("mysql"), work / "one")

    with held_server(source.sandbox, *source.flags) as socket:
        times["alter"] = sum(
            timed([*PT_OSC, f"u=root,S={socket},D={schema},t=orders"]) for schema in source.schemas
        )
    shutil.rmtree(work)
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tenants", type=int, nargs="?", default=2, help="how many (2)")
    parser.add_argument("--rows", default="20000", help="in each table (20000)")
    parser.add_argument("--rounds", type=int, default=5, help="runs of each (5)")
    parser.add_argument("--mysqld", type=Path, help="MySQL's program, in place of MariaDB")
    options = parser.parse_args()

    ours, theirs = [], []
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        source = Source(Path(folder) / "source", options.tenants, options.mysqld)
        size = ["--tenants", str(source.tenants), "--tenant-rows", options.rows]
        source.mtbench("--mode", "create", "--tenant", str(SHOP), *size)
        for number in range(1, options.rounds + 1):
            ours.append(with_mtbench(source))
            theirs.append(by_hand(source))
            print(f"Round {number} of {options.rounds} is done", file=sys.stderr)

    print("| Row | mtbench, seconds | By hand | Ratio |")
    print("|---|---|---|---|")
    for row in sorted(theirs[0]):
        mine, hand = ([times[row] for times in side] for side in (ours, theirs))
        ratios = [one / other for one, other in zip(mine, hand, strict=True)]
        print(f"| `{row}` | {spread(mine, 2)} | {spread(hand, 2)} | {spread(ratios, 2)} |")


if __name__ == "__main__":
    main()
