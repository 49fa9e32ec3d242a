#!/usr/bin/env python3
"""Judges --mode checkup by plain runs of --mode traffic, on the example shop.

holds         gives the p99 of ten minutes at the answer, and at 1.3 times the answer
pool, cache   starve that cache first, and also run the answer's tenants without the cure
query         adds a search that no setting cures
busy          runs it beside a process that hogs a CPU
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import MTBENCH, SHOP, SHOP_WORKLOAD, output_of

RATE = 10  # Of a tenant. That, the connections and the goal are the checkup's defaults.
GOAL_US = 20_000
SECONDS = 600
SEARCH = """
-- name: search, weight: 3
SELECT id, title FROM product WHERE description LIKE CONCAT('%', {text:5}, '%') ORDER BY title;
"""
STARVED = {"pool": "innodb_buffer_pool_size=16M", "cache": "table_open_cache=64"}
# So that only the planted limit stands before the CPU.
AMPLE = ["innodb_buffer_pool_size=1G", "table_open_cache=9000", "table_open_cache_instances=1"]


@dataclass
class Shop:
    folder: Path
    flags: list[str]  # Of the server, the tenant and the load.

    def checkup(self) -> list[dict[str, Any]]:
        """The answers' rows: that with the present settings, and any with tuned ones."""
        began = time.monotonic()
        output_of(MTBENCH, "--mode", "checkup", *self.flags, "--out", self.folder)
        print(f"The checkup took {time.monotonic() - began:.0f} s:")
        run = json.loads((self.folder / "mtbench-run.json").read_text())
        for line in [each for each in run["headlines"] if each.get("is_answer")] + run["actions"]:
            print(" ", line["text"], *line.get("settings", []), flush=True)
        rows = json.loads((self.folder / "result.json").read_text())["benchmarks"]
        return [row for row in rows if "capacity_tenants" in row]

    def run_plainly(self, tenants: int, is_tuned: bool) -> None:
        """On a new server, after the tenants' own rate has warmed it."""
        settings = "tuned" if is_tuned else "present"
        out = self.folder / f"plain-{settings}-{tenants}"
        load = ["--tenants", str(tenants), "--rate", str(RATE * tenants), "--connections", "16"]
        load += ["--server-config", str(self.folder / "tuned.cnf")] if is_tuned else []
        times = ["--warmup", "30s", "--time", f"{SECONDS}s", "--quiet", "--out", str(out)]
        command = [MTBENCH, "--mode", "traffic", *self.flags, *load, *times]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as running:
            while running.poll() is None:
                # No rest of the run could make up for so many.
                if count_too_slow(out / "series.jsonl") > RATE * tenants * SECONDS * 0.011:
                    running.terminate()
                    break
                time.sleep(2)
        row = json.loads((out / "result.json").read_text())["benchmarks"][0]
        verdict = "meets" if row["p99_us"] <= GOAL_US and running.returncode == 0 else "misses"
        p99, ran = row["p99_us"] / 1000, row["iterations"] * row["real_time"] / 1e6
        outcome = f"{p99:.1f} ms in {ran:.0f} s {verdict} it"
        print(f"{tenants} tenants, {settings} settings: {outcome}", flush=True)


def count_too_slow(series: Path) -> float:
    """At the least: half of the transactions of each second whose median misses the goal."""
    text = series.read_text() if series.exists() else ""
    seconds = map(json.loads, text.split("\n")[:-1])
    return float(sum(each["operations"] for each in seconds if each.get("p50_us", 0) > GOAL_US) / 2)


def flags_for(job: str, folder: Path) -> list[str]:
    workload, rows = folder / "load.sql", "20"
    workload.write_text(SHOP_WORKLOAD.read_text() + (SEARCH if job == "query" else ""))
    if job == "query":
        rows += ",product=20000"
    flags = ["--tenant", str(SHOP), "--tenant-rows", rows, "--workload", str(workload)]
    if job not in STARVED:
        return flags
    (folder / "my.cnf").write_text("\n".join(["[mysqld]", *AMPLE, STARVED[job], ""]))
    return [*flags, "--server-config", str(folder / "my.cnf")]


def judge(job: str, shop: Shop) -> None:
    if job == "busy":
        with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as hog:
            try:
                shop.checkup()
            finally:
                hog.kill()
        return
    answers = [round(row["capacity_tenants"]) for row in shop.checkup()]
    if job == "query":
        return
    runs = [(answers[-1], False)] if job in STARVED else []
    runs += [(round(factor * answers[-1]), len(answers) > 1) for factor in (1, 1.3)]
    for tenants, is_tuned in runs:
        shop.run_plainly(tenants, is_tuned)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("job", choices=[*STARVED, "query", "holds", "busy"])
    parser.add_argument("--mysqld", help="the server, if not the installed one")
    parser.add_argument("--out", type=Path, help="a new folder that keeps the results")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        flags = flags_for(options.job, Path(name))
        flags += ["--mysqld", options.mysqld] if options.mysqld else []
        judge(options.job, Shop(options.out or Path(name, "out"), flags))


if __name__ == "__main__":
    main()
