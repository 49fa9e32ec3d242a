#!/usr/bin/env python3
"""Sets the settings of a checkup beside other advice, by the tenants that fit and the memory.

The others are the server's defaults, MySQLTuner's advice, and a buffer pool of 70% of the memory.
Needs `mysqltuner` 2.9 on the PATH; Debian 12's is too old for its MariaDB. Where that names only a
lower bound, it is doubled. Each of the settings is then measured by --mode capacity, in turn.
More tenants take more memory under any settings, so the memory is compared in plain runs with one
number of them: the most that any of the others fits. A checkup spends memory on more tenants unless
it has a limit, so a second one gets a little less than that other has taken.
"""

from __future__ import annotations

import argparse
import json
import math
import os
import re
import shlex
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import Any

from harness import MTBENCH, SHOP, SHOP_WORKLOAD, Tools, held_server, login, output_of, spread

TENANTS = ["--tenant", str(SHOP), "--tenant-rows", "20"]
LOAD = ["--workload", str(SHOP_WORKLOAD), "--connections", "16"]
RATE = 10  # Of a tenant.
CAPACITY = ["--mode", "capacity", f"--tenant-rate={RATE}", "--time=2s", "--capacity-budget=4m"]
# With a limit on its memory, the server is restarted for every run.
LONG_CHECKUP = ["--mode", "checkup", "--capacity-budget=15m"]
PLAIN = ["--mode", "traffic", "--warmup", "20s", "--time", "40s"]
OURS = "The checkup's"
MOST_CONSULTATIONS = 2
LESS_MEMORY = 0.95
# Such as `a (> 9)`, `a (2000) > 2934`, `a (>= 1.5G)`, `a should be (=16M)` and `a=ON`.
ADVICE = re.compile(r"(?P<name>[\w-]+).*?(?P<relation>>=|[>=~]) ?(?P<value>[\w.]+)")


def setting_for(advice: str) -> tuple[str, str]:
    match = ADVICE.match(advice) or sys.exit(f"This advice cannot be followed: {advice}")
    size = re.fullmatch(r"([\d.]+)([KMG]?)B?", match["value"])
    if not size:
        return match["name"], match["value"]
    value = float(size[1]) * 1024 ** ["", "K", "M", "G"].index(size[2])
    return match["name"], str(math.ceil(2 * value if match["relation"] == ">" else value))


def as_flags(settings: dict[str, str]) -> list[str]:
    return [f"--server-option={name}={value}" for name, value in settings.items()]


def answers_in(document: Any) -> list[dict[str, Any]]:
    return [row for row in document["benchmarks"] if "capacity_tenants" in row]


@contextmanager
def new_sandbox(program: list[str], tenants: int) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(dir="/var/tmp") as name:
        sandbox = Path(name, "sandbox")
        create = ["--mode", "create", *TENANTS, "--tenants", str(tenants)]
        output_of(MTBENCH, *program, "--sandbox", sandbox, *create)
        yield sandbox


def bound(tools: Tools, name: str) -> str:
    """A client for this server alone. MySQLTuner's own --socket adds a port, and so means TCP."""
    script = tools.socket.parents[1] / name
    script.write_text(f'#!/bin/sh\nexec {shlex.join(tools.command(name))} "$@"\n')
    script.chmod(0o700)
    return str(script)


def consult(sandbox: Path, mysqld: Path | None, flags: list[str], tenants: int) -> dict[str, str]:
    """MySQLTuner's advice, once the server has had the load of so many tenants."""
    with held_server(sandbox, *flags) as socket:
        traffic = ["--mode", "traffic", "--active", str(tenants), "--time", "20s"]
        output_of(MTBENCH, *login(socket), *LOAD, *traffic)
        mysql, admin = (bound(Tools(socket, mysqld), name) for name in ("mysql", "mysqladmin"))
        clients = ["--mysqlcmd", mysql, "--mysqladmin", admin, "--protocol", "socket"]
        said = output_of("mysqltuner", "--user", "root", "--nocolor", "--nosysstat", *clients)
    lines = re.findall(r"^    (\w.*)", said.partition("Variables to adjust:")[2], re.MULTILINE)
    return dict(map(setting_for, lines))


def follow(sandbox: Path, mysqld: Path | None, program: list[str], tenants: int) -> list[str]:
    """It is asked again with its advice in force, as it recommends."""
    settings: dict[str, str] = {}
    for _ in range(MOST_CONSULTATIONS):
        settings |= consult(sandbox, mysqld, [*program, *as_flags(settings)], tenants)
    return as_flags(settings)


def measure(flags: list[str]) -> Any:
    return json.loads(output_of(MTBENCH, *LOAD, *flags, "--benchmark_format=json"))


def count_tenants(
    server: list[str], configs: dict[str, list[str]], rounds: int
) -> dict[str, list[float]]:
    """Each round starts with another, since the load adds rows."""
    names = list(configs)
    fits: dict[str, list[float]] = {name: [] for name in names}
    for number in range(rounds):
        first = number % len(names)
        for name in names[first:] + names[:first]:
            row = answers_in(measure([*CAPACITY, *server, *configs[name]]))[0]
            fits[name].append(row["capacity_tenants"])
            if row["capacity_is_lower_bound"]:
                print(f"{name}: {row['capacity_tenants']:.0f} is only a lower bound", flush=True)
    return fits


def run_plainly(program: list[str], settings: list[str], tenants: int) -> Any:
    """On new tenants: the refill of used ones opens tables that the load leaves closed."""
    with new_sandbox(program, tenants) as sandbox:
        server = [*program, "--sandbox", str(sandbox)]
        return measure([*PLAIN, "--rate", str(RATE * tenants), *server, *settings])


def print_line(title: str, fits: list[float], document: Any) -> float:
    """Adds the pool, the memory and the p99 of a plain run, and returns that memory."""
    row, pool = document["benchmarks"][0], int(document["context"]["innodb_buffer_pool_size"])
    sizes = [f"{size / 2**20:,.0f}" for size in (pool, row["server_rss_bytes"])]
    cells = [title, spread(fits, 0), *sizes, f"{row['p99_us'] / 1000:,.1f}"]
    print("|", " | ".join(cells), "|", flush=True)
    return float(row["server_rss_bytes"])


def settings_of(checkup: Path) -> list[str]:
    return ["--server-config", str(checkup / "tuned.cnf")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkup", type=Path, help="the folder of a plain `--mode checkup`")
    parser.add_argument("--mysqld", type=Path, help="the server, if not the installed one")
    parser.add_argument("--rounds", type=int, default=3, help="searches with each (3)")
    options = parser.parse_args()
    program = ["--mysqld", str(options.mysqld)] if options.mysqld else []
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")

    found = json.loads((options.checkup / "result.json").read_text())
    tenants = round(answers_in(found)[-1]["capacity_tenants"])

    with new_sandbox(program, tenants) as sandbox:
        server = [*program, "--sandbox", str(sandbox)]
        advice = follow(sandbox, options.mysqld, program, tenants)
        print("MySQLTuner:", *advice, flush=True)
        configs = {
            "The defaults": [],
            OURS: settings_of(options.checkup),
            "MySQLTuner's": advice,
            "A pool of 70%": as_flags({"innodb_buffer_pool_size": f"{memory * 7 // 10 >> 30}G"}),
        }
        fits = count_tenants(server, configs, options.rounds)
        best = max(configs.keys() - {OURS}, key=lambda title: median(fits[title]))
        most = round(median(fits[best]))
        print(f"| Settings | Tenants that fit | Pool, MiB | With {most}: MiB resident | p99, ms |")
        taken = {
            title: print_line(title, fits[title], run_plainly(program, flags, most))
            for title, flags in configs.items()
        }

        limit = f"--memory-limit={int(LESS_MEMORY * taken[best]) >> 20}M"
        frugal = options.checkup / "within-memory"
        output_of(MTBENCH, *program, *LONG_CHECKUP, *TENANTS, *LOAD, limit, "--out", frugal)
        title, flags = f"{OURS} with `{limit}`", settings_of(frugal)
        fits = count_tenants(server, {title: flags}, options.rounds)
        print_line(title, fits[title], run_plainly(program, flags, most))


if __name__ == "__main__":
    main()
