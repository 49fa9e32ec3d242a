#!/usr/bin/env python3
"""Measures and checks the copies of real tenants, on the sites that bench/wordpress.py has made.

speed:  24 copies of the large site, with mtbench, the mysql client and myloader in turn.
exact:  a mix of 1, 10 and 100; each copy's checksums and plans against its site's.
stream: the client's memory and the time for made-up dumps of growing size.
"""

from __future__ import annotations

import argparse
import gzip
import json
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path

from harness import MTBENCH, Tools, held_server, login, output_of, spread
from wordpress import WordPress

COPIES = 24
AT_ONCE = 4
MIX = {"large": 1, "medium": 10, "small": 100}

SAMPLES = 20


@dataclass
class Bench:
    folder: Path  # From bench/wordpress.py.
    scratch: Path
    mysqld: Path | None

    @property
    def flags(self) -> list[str]:
        return ["--mysqld", str(self.mysqld)] if self.mysqld else []


def time_to_build(*flags: str | Path) -> float:
    """Until mtbench reports, without the start of a sandbox."""
    command = [MTBENCH, "--mode", "create", "--threads", str(AT_ONCE), *map(str, flags)]
    began = time.monotonic()
    seen = {}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as run:
        for line in run.stdout or []:
            for word in (b"Starting a sandbox", b"Trying", b"Tested"):
                if line.startswith(word):
                    seen[word] = time.monotonic() - began
    if run.returncode != 0:
        sys.exit(f"{' '.join(command)} failed")
    start = seen[b"Trying"] - seen.get(b"Starting a sandbox", seen[b"Trying"])
    return seen[b"Tested"] - start


def time_by_hand(server: Tools, load: Callable[[str], object]) -> float:
    schemas = [f"copy_{number}" for number in range(COPIES)]
    began = time.monotonic()
    with ThreadPoolExecutor(AT_ONCE) as pool:
        list(pool.map(load, schemas))
    return time.monotonic() - began


def speed(bench: Bench, rounds: int) -> None:
    file, folder = bench.scratch / "large.sql", bench.scratch / "large"
    with held_server(bench.folder / "production") as socket:
        Tools(socket, bench.mysqld).dump(file, "large")
        output_of("mydumper", "-S", socket, "-u", "root", "-B", "large", "-o", folder)
    tenants = ["--tenant", str(file), "--tenants", str(COPIES)]

    def with_client(server: Tools) -> float:
        def load(schema: str) -> None:
            server.sql(f"CREATE DATABASE {schema}")
            with file.open() as dump:
                subprocess.run(server.command("mysql", schema), stdin=dump, check=True)

        return time_by_hand(server, load)

    def with_myloader(server: Tools) -> float:
        server.sql("SET GLOBAL sql_mode=''")  # It does not set that, and WordPress has zero dates.
        load = ["myloader", "-S", str(server.socket), "-u", "root", "-t", "1", "-d", str(folder)]
        return time_by_hand(server, lambda schema: output_of(*load, "-B", schema))

    on_new_server: dict[str, Callable[[Tools], float]] = {
        "mysql < dump": with_client,
        "myloader": with_myloader,
        "mtbench, on an own server": lambda server: time_to_build(*login(server.socket), *tenants),
    }
    times: dict[str, list[float]] = {way: [] for way in [*on_new_server, "mtbench, in a sandbox"]}
    for _ in range(rounds):
        for way, measure in on_new_server.items():
            with held_server(bench.scratch / "target", *bench.flags) as socket:
                times[way].append(measure(Tools(socket, bench.mysqld)))
            shutil.rmtree(bench.scratch / "target")
        times["mtbench, in a sandbox"].append(time_to_build(*bench.flags, *tenants))
    best = [min(pair) for pair in zip(times["mysql < dump"], times["myloader"])]
    for way, seconds in times.items():
        ratios = [theirs / own for theirs, own in zip(best, seconds)]
        print(f"{way:26} {spread(seconds)} s, {spread(ratios, 2)} times as fast as the better tool")


def main_queries(log: Path) -> dict[str, list[str]]:
    """For each site, one example of each form of SELECT that WordPress sent."""
    examples: dict[str, dict[str, str]] = {site: {} for site in WordPress.sites}
    site = ""
    for entry in log.read_text().split("# User@Host")[1:]:
        if named := re.search(r"^use `?(\w+)`?;", entry, re.M):
            site = named[1]
        query = re.search(r"^\s*(SELECT\s.*\sFROM\s.*);\n", entry, re.M | re.S)
        if query and site in examples:
            form = re.sub(r"('[^']*'|\d+)(,\s*)?", "", query[1])
            examples[site].setdefault(form, query[1])
    return {site: list(forms.values()) for site, forms in examples.items()}


def on_all_tables(server: Tools, schema: str, verb: str) -> str:
    tables = ",".join(server.sql(f"SHOW TABLES FROM {schema}").split())
    return server.sql(f"USE {schema}; {verb} TABLE {tables}").replace(f"{schema}.", "")


def plans_in(server: Tools, schema: str, queries: list[str]) -> list[str]:
    """For each query, its tables with their types of access and their indexes."""
    explain = "; SELECT 'next';".join(f"EXPLAIN {query}" for query in queries)
    version, *shown = server.sql(
        f"USE {schema}; SET sql_mode=''; SELECT VERSION(); SELECT 'next'; {explain}"
    ).split("next\n")
    pick = itemgetter(2, 3, 5) if "MariaDB" in version else itemgetter(2, 4, 6)
    return [str([pick(line.split("\t")) for line in plan.splitlines()]) for plan in shown]


class Site:
    """Statistics are samples, so a query near a tie has more than one plan in production too."""

    def __init__(self, server: Tools, name: str, queries: list[str]) -> None:
        self.name = name
        self.queries = queries
        self.checksums = on_all_tables(server, name, "CHECKSUM")
        self.plans = [{plan} for plan in plans_in(server, name, queries)]
        for _ in range(SAMPLES):
            on_all_tables(server, name, "ANALYZE")
            for seen, plan in zip(self.plans, plans_in(server, name, queries)):
                seen.add(plan)


def compare(server: Tools, sites: list[Site]) -> None:
    site_of = {site.checksums: site for site in sites}
    copies: Counter[str] = Counter()
    others: Counter[str] = Counter()
    plans = 0
    for tenant in (f"mtbench_{number}" for number in range(sum(MIX.values()))):
        site = site_of.get(on_all_tables(server, tenant, "CHECKSUM"))
        copies[site.name if site else "inexact"] += 1
        if not site:
            continue
        for own, theirs in zip(plans_in(server, tenant, site.queries), site.plans):
            plans += 1
            if own not in theirs:
                others[f"{site.name} has {theirs}, and a copy {own}"] += 1
    print(f"  copies by their checksums: {dict(copies)}")
    print(f"  {plans - sum(others.values())} of {plans} plans are the site's")
    for difference, count in others.items():
        print(f"  {count} times: {difference}")


def exact(bench: Bench) -> None:
    queries = main_queries(bench.folder / "slow.log")
    with held_server(bench.folder / "production") as socket:
        server = Tools(socket, bench.mysqld)
        sites = [Site(server, name, queries[name]) for name in WordPress.sites]
    for site in sites:
        tied = sum(len(plans) > 1 for plans in site.plans)
        print(f"{site.name}: {len(site.queries)} queries, {tied} of them with several plans")
    mix = ",".join(f"{site}={count}" for site, count in MIX.items())
    build = [MTBENCH, "--mode", "create", "--tenant", str(bench.folder / "sites.sql.gz")]
    build += ["--tenant-mix", mix]

    for place in ("in a sandbox", "on an own server"):
        target = bench.scratch / "target"
        if place == "in a sandbox":
            output_of(*build, "--sandbox", target, *bench.flags)
        with held_server(target, *bench.flags) as socket:
            if place != "in a sandbox":
                output_of(*build, *login(socket))
            print(f"{place}:")
            compare(Tools(socket, bench.mysqld), sites)
        shutil.rmtree(target)


def write_dump(file: Path, megabytes: int) -> None:
    texts = [random.Random(seed).randbytes(100).hex() for seed in range(4500)]
    with gzip.open(file, "wt", compresslevel=1) as dump:
        dump.write("CREATE TABLE note (id INT PRIMARY KEY, day INT, body TEXT, KEY (day));\n")
        for first in range(0, megabytes * len(texts), len(texts)):
            rows = (f"({n},{n // 1000},'{text}')".ljust(222) for n, text in enumerate(texts, first))
            dump.write(f"INSERT INTO note VALUES {','.join(rows)};\n")


def stream(bench: Bench, sizes: list[int]) -> None:
    for megabytes in sizes:
        file = bench.scratch / "notes.sql.gz"
        write_dump(file, megabytes)
        with held_server(bench.scratch / "target", *bench.flags) as socket:
            measure = ["/usr/bin/time", "--format", "[%e, %M]", "--output", f"{file}.time"]
            output_of(*measure, MTBENCH, *login(socket), "--mode", "create", "--tenant", file)
            rows = Tools(socket, bench.mysqld).sql("SELECT COUNT(*) FROM mtbench_0.note").strip()
        shutil.rmtree(bench.scratch / "target")
        seconds, kibibytes = json.loads(Path(f"{file}.time").read_text())
        print(f"{megabytes} MB: {seconds:.0f} s, {kibibytes / 1024:.0f} MiB, {rows} rows copied")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("what", choices=["speed", "exact", "stream"])
    parser.add_argument("folder", type=Path, nargs="?", help="from bench/wordpress.py")
    parser.add_argument("--mysqld", type=Path, help="the one that bench/wordpress.py was given")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--megabytes", type=int, nargs="+", default=[500, 1000, 2000])
    options = parser.parse_args()
    if options.what != "stream" and not options.folder:
        parser.error("name the folder that bench/wordpress.py has filled")
    with tempfile.TemporaryDirectory(dir="/var/tmp") as scratch:
        Path(scratch).chmod(0o755)
        bench = Bench(options.folder, Path(scratch), options.mysqld)
        if options.what == "speed":
            speed(bench, options.rounds)
        elif options.what == "exact":
            exact(bench)
        else:
            stream(bench, options.megabytes)


if __name__ == "__main__":
    main()
