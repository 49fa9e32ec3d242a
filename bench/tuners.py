#!/usr/bin/env python3
"""Sets what --mode tune finds beside what MySQLTuner advises, for the same server and load.

Needs `tools/setup`, and Debian's mysqltuner. Where that names only a lower bound, it is doubled.
All settings are then measured by plain runs of --mode traffic, in turn.
"""

from __future__ import annotations

import argparse
import json
import math
import re
import sys
import tempfile
from pathlib import Path
from statistics import median

from harness import MTBENCH, ROOT, SHOP, held_server, login, output_of, spread

TENANTS = ["--tenant", str(SHOP), "--tenants", "100", "--tenant-rows", "100"]
LOAD = ["--workload", str(ROOT / "bench/tenants/shop-workload.sql"), "--connections", "16"]
TRAFFIC = ["--mode", "traffic", *LOAD, "--warmup", "12s", "--time", "8s"]
MOST_CONSULTATIONS = 2
# Such as `a (> 9)`, `a(2000) > 2934`, `a (>= 1.5G)`, `a should be (=16M)` and `a=0`.
ADVICE = re.compile(r"(?P<name>[\w-]+).*?(?P<relation>>=|>|=) ?(?P<number>[\d.]+)(?P<unit>[KMG]?)")


def setting_for(advice: str) -> tuple[str, int]:
    match = ADVICE.match(advice) or sys.exit(f"This advice cannot be followed: {advice}")
    value = float(match["number"]) * 1024 ** ["", "K", "M", "G"].index(match["unit"])
    return match["name"], math.ceil(2 * value if match["relation"] == ">" else value)


def as_flags(settings: dict[str, int]) -> list[str]:
    return [f"--server-option={name}={value}" for name, value in settings.items()]


def consult(mysqltuner: str, mysql: Path, sandbox: Path, flags: list[str]) -> dict[str, int]:
    """Its advice, once the server has had the load."""
    with held_server(sandbox, *flags) as socket:
        output_of(MTBENCH, *login(socket), *TRAFFIC)
        clients = ["--mysqlcmd", f"{mysql}/bin/mysql", "--mysqladmin", f"{mysql}/bin/mysqladmin"]
        said = output_of(mysqltuner, "--socket", socket, "--user", "root", "--nocolor", *clients)
    lines = said.partition("Variables to adjust:")[2].strip().splitlines()
    return dict(setting_for(line.strip()) for line in lines)


def follow(mysqltuner: str, mysql: Path, sandbox: Path) -> list[list[str]]:
    """The settings after each consultation that brought news."""
    settings: dict[str, int] = {}
    steps = []
    for _ in range(MOST_CONSULTATIONS):
        advice = consult(mysqltuner, mysql, sandbox, as_flags(settings))
        if advice.items() <= settings.items():
            break
        settings |= advice
        steps.append(as_flags(settings))
    return steps


def measure(sandbox: Path, flags: list[str]) -> tuple[float, float]:
    """Transactions a second, and the server's memory in MiB."""
    server = ["--sandbox", str(sandbox), *flags]
    document = json.loads(output_of(MTBENCH, *server, *TRAFFIC, "--benchmark_format=json"))
    row = document["benchmarks"][0]
    return row["items_per_second"], row["server_rss_bytes"] / 2**20


def compare(sandbox: Path, configs: dict[str, list[str]], rounds: int) -> None:
    """Against the first. Each round starts with another, since the load adds rows."""
    names = list(configs)
    runs: dict[str, list[tuple[float, float]]] = {name: [] for name in names}
    for number in range(rounds):
        first = number % len(names)
        for name in names[first:] + names[:first]:
            runs[name].append(measure(sandbox, configs[name]))

    print("| Settings | Transactions a second | Gain (range) | Memory, MiB |\n|---|---|---|---|")
    for name in names:
        rates, memory = zip(*runs[name])
        gains = [rate / base for rate, (base, _) in zip(rates, runs[names[0]])]
        print(f"| {name} | {median(rates):,.0f} | {spread(gains, 2)} | {median(memory):,.0f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("version", nargs="?", default="8.4", help="of MySQL (8.4)")
    parser.add_argument("--rounds", type=int, default=3, help="runs with each (3)")
    parser.add_argument("--mysqltuner", default="mysqltuner")
    options = parser.parse_args()
    mysql = Path(output_of(ROOT / "tools/fetch-mysql", options.version).strip())

    with tempfile.TemporaryDirectory(dir="/var/tmp") as name:
        sandbox, out = Path(name, "sandbox"), Path(name, "out")
        server = ["--mysqld", f"{mysql}/bin/mysqld", "--sandbox", str(sandbox)]
        print(output_of(MTBENCH, *server, "--mode", "tune", *TENANTS, *LOAD, "--out", out))
        configs = {"The defaults": [], "`--mode tune`": ["--server-config", f"{out}/tuned.cnf"]}
        for number, flags in enumerate(follow(options.mysqltuner, mysql, sandbox), 1):
            configs[f"MySQLTuner, step {number}"] = flags
            print(f"MySQLTuner, step {number}:", *flags)
        compare(sandbox, configs, options.rounds)


if __name__ == "__main__":
    main()
