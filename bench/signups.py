#!/usr/bin/env python3
"""Builds the same shop tenants with mtbench and with shell loops of `mysql < file`, in turn.

Needs `tools/setup`, and a `mysql` or `mariadb` client. All builds share one server, which is
emptied after each. A time is the whole command's, so mtbench's includes its checks and its draft.
"""

from __future__ import annotations

import argparse
import re
import shlex
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

from harness import MTBENCH, SHOP, held_server, login, output_of, spread

PARALLEL = (2, 4, 8)
# The lines with which the file makes and enters its schema.
OWN_SCHEMA = re.compile(r"(?m)^CREATE DATABASE .*? shop (?P<options>.*);\nUSE shop;\n")


@dataclass
class Server:
    socket: Path
    client: str

    @property
    def login(self) -> list[str]:
        return login(self.socket)

    def for_each_tenant(self, count: int, processes: int, producer: str) -> None:
        """Pipes what the shell command prints into a client. It has the tenant's number as $0."""
        one = f"({producer}) | {shlex.join([self.client, *self.login])}"
        output_of(
            "sh", "-c", f"seq 0 {count - 1} | xargs -n 1 -P {processes} sh -c {shlex.quote(one)}"
        )

    def tenant_objects(self) -> int:
        """Tables, views and triggers."""
        counts = """SELECT COUNT(*) FROM information_schema.tables
                    WHERE table_schema RLIKE '^(mtbench|loop)_[0-9]+$';
                    SELECT COUNT(*) FROM information_schema.triggers
                    WHERE trigger_schema RLIKE '^(mtbench|loop)_[0-9]+$'"""
        return sum(map(int, output_of(self.client, *self.login, "-N", "-e", counts).split()))


def timed(server: Server, count: int, build: Callable[[], object]) -> float:
    """Seconds, for a build that proves to be complete."""
    began = time.monotonic()
    build()
    seconds = time.monotonic() - began
    expected = count * len(re.findall(r"(?m)^CREATE (TABLE|VIEW|TRIGGER) ", SHOP.read_text()))
    if (found := server.tenant_objects()) != expected:
        sys.exit(f"The build left {found:,} tables, views and triggers, and not {expected:,}.")
    return seconds


def mtbench(server: Server, count: int) -> float:
    command = [MTBENCH, *server.login, "--quiet", "--mode"]
    create = [*command, "create", "--tenant", str(SHOP), "--tenants", str(count)]
    seconds = timed(server, count, lambda: output_of(*create))
    output_of(*command, "drop", "--drop-by", "schema")
    return seconds


def shell_loop(processes: int, server: Server, count: int) -> float:
    """At its best: one client process and one connection for each tenant."""
    before, options, after = OWN_SCHEMA.split(SHOP.read_text())
    file = server.socket.with_name("tenant.sql")
    file.write_text(before + after)
    create = f'echo "CREATE DATABASE loop_$0 {options}; USE loop_$0;"; cat {file}'
    seconds = timed(server, count, lambda: server.for_each_tenant(count, processes, create))
    server.for_each_tenant(count, 4, 'echo "DROP DATABASE loop_$0"')
    return seconds


BUILDERS: dict[str, Callable[[Server, int], float]] = {
    "mtbench": mtbench,
    **{f"xargs -P {processes}": partial(shell_loop, processes) for processes in PARALLEL},
}


def measure(server: Server, count: int, rounds: int) -> dict[str, list[float]]:
    """Each round starts with another builder, so that none always meets the freshest server."""
    names = list(BUILDERS)
    times: dict[str, list[float]] = {name: [] for name in names}
    BUILDERS[names[-1]](server, count)  # The first build also grows the server's shared files.
    for number in range(rounds):
        first = number % len(names)
        for name in names[first:] + names[:first]:
            times[name].append(BUILDERS[name](server, count))
            print(f"Round {number + 1}, {name}: {times[name][-1]:.1f} s", file=sys.stderr)
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tenants", type=int, nargs="?", default=500, help="how many (500)")
    parser.add_argument("--rounds", type=int, default=3, help="builds with each (3)")
    parser.add_argument("--durability", default="full", help="as for mtbench (full)")
    parser.add_argument("--mysqld", help="the server program, if not the installed one")
    parser.add_argument("--client", default="mysql" if shutil.which("mysql") else "mariadb")
    options = parser.parse_args()
    for program in (MTBENCH, options.client):
        if not shutil.which(program):
            sys.exit(f"{program} is missing.\n{__doc__}")

    flags = ["--durability", options.durability]
    flags += ["--mysqld", options.mysqld] if options.mysqld else []
    with (
        tempfile.TemporaryDirectory(dir="/var/tmp") as folder,
        held_server(Path(folder), *flags) as socket,
    ):
        times = measure(Server(socket, options.client), options.tenants, options.rounds)

    medians = {name: median(seconds) for name, seconds in times.items()}
    print("| Builder | Seconds (range) | Tenants a second |")
    print("|---|---|---|")
    for name, seconds in times.items():
        print(f"| {name} | {spread(seconds)} | {options.tenants / medians[name]:.1f} |")
    ours = medians.pop("mtbench")
    best = min(medians, key=medians.__getitem__)
    print(f"\nmtbench has {medians[best] / ours:.2f}x the rate of the best loop, {best}.")


if __name__ == "__main__":
    main()
