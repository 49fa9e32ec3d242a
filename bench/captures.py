#!/usr/bin/env python3
"""Judges --mode capture by what the servers themselves say.

fleet     makes 300 WordPress sites of skewed size and activity in FOLDER, and logs their visits
twin      captures those, and sets the twin's bytes and statements a second beside the fleet's
manners   compares the p99 of reads from those sites with and without a capture beside them
masked    gives the fidelity of a masked twin, for a FOLDER of this script, wordpress.py or
          mediawiki.py
listing   makes 100,000 tables in FOLDER, and times a dry run
"""

from __future__ import annotations

import argparse
import json
import random
import re
import shutil
import subprocess
import time
from collections.abc import Callable
from functools import partial
from operator import gt
from pathlib import Path
from statistics import quantiles
from typing import Any

from harness import MTBENCH, Tools, held_server, login, output_of, spread
from php_sites import logging_to, production
from wordpress import WordPress

SITES = [f"site_{number}" for number in range(300)]
MOST_POSTS = 2500
# A site with n posts has the rows in which this is at most n.
PARTS = {
    "wp_posts": "ID",
    "wp_postmeta": "post_id",
    "wp_comments": "comment_post_ID",
    "wp_term_relationships": "object_id",
    "wp_terms": "term_id",
    "wp_term_taxonomy": "term_id",
}


def make_fleet(folder: Path, mysqld: Path | None) -> None:
    """Each site has the first posts of the largest. A fifth of them get no visit."""
    folder.mkdir(parents=True)
    choose = random.Random(0)
    with production(folder, mysqld) as server:
        wordpress = WordPress(folder, server)
        largest = SITES[0]
        wordpress.add_site(largest, MOST_POSTS)
        tables = server.sql(f"SHOW TABLES FROM {largest}").split()
        visits = []
        for rank, site in enumerate(SITES, 1):
            sql = [f"SET sql_mode=''; CREATE DATABASE IF NOT EXISTS {site}; USE {site}"]
            for table in tables if site != largest else []:
                part = f"{PARTS[table]} <= {5 + MOST_POSTS // rank}" if table in PARTS else "TRUE"
                sql.append(f"CREATE TABLE {table} LIKE {largest}.{table}")
                sql.append(f"INSERT INTO {table} SELECT * FROM {largest}.{table} WHERE {part}")
            server.sql(";".join([*sql, f"ANALYZE TABLE {', '.join(tables)}"]))
            if rank <= 10 or choose.random() > 0.2:
                visits += [site] * (1 + int(choose.lognormvariate(0, 1) * 300 / rank))
        with logging_to(server, folder / "slow.log"):
            wordpress.visit(visits, 3000)


def capture_command(server: Tools, *flags: str | Path) -> list[str]:
    return [MTBENCH, "--mode", "capture", *login(server.socket), *map(str, flags)]


def capture(folder: Path, mysqld: Path | None, *flags: str) -> None:
    shutil.rmtree(folder / "twin", ignore_errors=True)
    with production(folder, mysqld) as server:
        files = ("--workload", folder / "slow.log", "--out", folder / "twin")
        print(output_of(*capture_command(server, *files, *flags)))


def replay(folder: Path, *flags: str) -> dict[str, Any]:
    config = ["--config", str(folder / "twin/twin.toml"), "--benchmark_format", "json"]
    run = output_of(MTBENCH, *config, "--mode", "traffic", "--warmup", "0", *flags)
    return next(row for row in json.loads(run)["benchmarks"] if "fidelity" in row)


def file_bytes(sandbox: Path, schemas: str) -> int:
    return sum(file.stat().st_size for file in (sandbox / "data").glob(f"{schemas}/*.ibd"))


def table_bytes(server: Tools, schemas: str) -> int:
    total = "SELECT SUM(data_length + index_length) FROM information_schema.tables"
    return int(server.sql(f"{total} WHERE table_schema LIKE '{schemas}'"))


def logged_rate(log: Path) -> float:
    """Read without any of mtbench's code."""
    entries = re.findall(r"^SET timestamp=(\d+);\n(.)", log.read_text(), re.MULTILINE)
    seconds = [int(second) for second, start in entries if start != "#"]
    return len(seconds) / (max(seconds) - min(seconds))


def compare_twin(folder: Path, mysqld: Path | None) -> None:
    capture(folder, mysqld)
    with production(folder, mysqld) as server:
        fleet_tables = table_bytes(server, "site%")
    sandbox = folder / "twin-sandbox"
    flags = ["--durability", "relaxed", *(["--mysqld", str(mysqld)] if mysqld else [])]
    with held_server(sandbox, *flags) as socket:
        twin = Tools(socket, mysqld)
        replay(folder, *login(socket), "--time", "1s")
        twin_tables = table_bytes(twin, r"mtbench\_%")
        with logging_to(twin, folder / "twin.log"):
            row = replay(folder, *login(socket), "--time", "60s")
    # The timed part is the last minute but for the logouts; the checks come before it.
    text = (folder / "twin.log").read_text(errors="replace")
    entries = re.findall(r"^SET timestamp=(\d+);\n(.{,16})", text, re.MULTILINE)
    seconds = [int(at) for at, start in entries if not start.startswith(("#", "SET autocommit"))]
    rate = sum(seconds[-1] - 55 < second <= seconds[-1] - 5 for second in seconds) / 50
    files = file_bytes(sandbox, "mtbench_*") / file_bytes(folder / "production", "site_*")
    print(f"Twin to fleet: {twin_tables / fleet_tables:.3f} in tables' bytes, {files:.3f} in files")
    print(f"Statements a second: {rate:.0f}, against {logged_rate(folder / 'slow.log'):.0f}")
    print(f"Fidelity: {row['fidelity']:.3f}")
    shutil.rmtree(sandbox)


def read_while(server: Tools, goes_on: Callable[[int], bool]) -> list[float]:
    """The latencies of sites' newest posts, at 200 a second and from the time that each was due."""
    choose = random.Random(0)
    command = server.command("mysql", "--unbuffered", "--skip-column-names")
    latencies: list[float] = []
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as client:
        assert client.stdin
        assert client.stdout
        due = time.monotonic() + 0.1
        while goes_on(len(latencies)):
            time.sleep(max(0, due - time.monotonic()))
            posts = f"{choose.choice(SITES[:100])}.wp_posts"
            newest = f"SELECT post_content FROM {posts} ORDER BY ID DESC LIMIT 10"
            client.stdin.write(f"SELECT MAX(MD5(post_content)) FROM ({newest}) p;\n".encode())
            client.stdin.flush()
            client.stdout.readline()
            latencies.append(time.monotonic() - due)
            due += choose.expovariate(200)
    return latencies


def read_beside_capture(server: Tools, twin: Path) -> list[float]:
    shutil.rmtree(twin, ignore_errors=True)
    command = capture_command(server, "--quiet", "--out", twin)
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as running:
        latencies = read_while(server, lambda _: running.poll() is None)
    assert running.returncode == 0
    return latencies


def p99(latencies: list[float]) -> float:
    return quantiles(latencies, n=100)[-1]


def compare_manners(folder: Path, mysqld: Path | None) -> None:
    """Each round has a whole capture, and then the same reads without one."""
    with production(folder, mysqld) as server:
        read_while(server, partial(gt, 1000))
        ratios = []
        end = time.monotonic() + 270
        while time.monotonic() < end:
            beside = read_beside_capture(server, folder / "beside")
            ratios.append(p99(beside) / p99(read_while(server, partial(gt, len(beside)))))
    print(f"p99 beside a capture, to p99 alone: {spread(ratios, 2)} in {len(ratios)} rounds")


def judge_masked(folder: Path, mysqld: Path | None) -> None:
    capture(folder, mysqld, "--mask")
    row = replay(folder, "--time", "3s", *(["--mysqld", str(mysqld)] if mysqld else []))
    print(f"Fidelity: {row['fidelity']:.3f}")


def time_listing(folder: Path, mysqld: Path | None) -> None:
    flags = ["--durability", "off", "--server-option", "innodb_stats_persistent=1"]
    flags += ["--page-size", "4k", *(["--mysqld", str(mysqld)] if mysqld else [])]
    create = ["--mode", "create", "--tables", "100k", "--layout", "system"]
    output_of(MTBENCH, "--sandbox", folder, *create, *flags)
    with held_server(folder, *flags) as socket:
        server = Tools(socket, mysqld)
        opened = "SHOW GLOBAL STATUS LIKE 'Opened_tables'"
        before = int(server.sql(opened).split()[1])
        began = time.monotonic()
        print(output_of(*capture_command(server, "--dry-run")))
        seconds = time.monotonic() - began
        print(f"{seconds:.2f} s, and {int(server.sql(opened).split()[1]) - before} tables opened")


def main() -> None:
    jobs = {
        "fleet": make_fleet,
        "twin": compare_twin,
        "manners": compare_manners,
        "masked": judge_masked,
        "listing": time_listing,
    }
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("job", choices=jobs)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--mysqld", type=Path, help="the server, if not the installed one")
    options = parser.parse_args()
    jobs[options.job](options.folder.resolve(), options.mysqld)


if __name__ == "__main__":
    main()
