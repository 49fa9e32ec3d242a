#!/usr/bin/env python3
"""Runs mtbench, sysbench, mysqlslap and a bare C API loop in turn, and prints what each costs.

usage: bench/peers.py [one | many]   for one connection or for 256; without a word, both

Needs `tools/setup --tests`, and the packages sysbench, mariadb-client and valgrind. Every client
uses the same connector, and one thread unless it needs one for each connection. Each figure is the
difference between a longer and a shorter run, so that starting and connecting drop out.
"""

from __future__ import annotations

import json
import operator
import os
import re
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness import MTBENCH, ROOT, held_server, spread

BARE_LOOP = str(ROOT / "build/bench/bare_loop")
BARE_EPOLL = str(ROOT / "build/bench/bare_epoll")
ROUNDS = 5
MANY = 256
# The connector takes some 240 instructions more if it has to wait for a reply. On the server's CPU
# and at idle priority, no client ever has to, and so the counts repeat.
CPU = str(min(os.sched_getaffinity(0)))
YIELD_TO_SERVER = ["taskset", "--cpu-list", CPU, "chrt", "--idle", "0"]
COLUMNS = (
    " (id INT UNSIGNED NOT NULL AUTO_INCREMENT, k INT NOT NULL DEFAULT 0, c CHAR(120) NOT NULL"
    " DEFAULT '', pad CHAR(60) NOT NULL DEFAULT '', PRIMARY KEY (id), KEY k (k)) ENGINE=InnoDB"
)


@dataclass
class Work:
    name: str
    count: int  # Statements in a run under callgrind.
    before: str
    after: str = ""  # If there is one, each statement has its own number between the two.


PING = Work("ping", 5_000, "DO 1")
SELECT = Work("select", 5_000, "SELECT c FROM rows_0.mt_0 WHERE id=1")
CREATE = Work("create", 400, "CREATE TABLE peer.mt_", COLUMNS)
TRANSACTION = Work("transaction", 1_000, "")

Client = Callable[[str, Work, int], list[str]]


def mtbench(socket: str, work: Work, count: int) -> list[str]:
    timed = ["--warmup", "0", "--time", f"{count // 20}ms"]
    flags = {
        "ping": ["--mode", "ping", *timed],
        "select": ["--mode", "access", "--prefix", "rows", "--tables", "1", *timed],
        "create": ["--mode", "create", "--tables", str(count), "--tables-per-schema", "1M"],
        "transaction": [
            *["--mode", "traffic", "--prefix", "many", "--tables", "1", "--tenant-rows", "10000"],
            *["--workload", str(ROOT / "bench/peers_transaction.sql")],
            *["--warmup", "0", "--time", f"{count // 4}ms"],
        ],
    }[work.name]
    common = ["--no-defaults", "-S", socket, "-uroot", "--threads", "1", "--pin", "off", "--quiet"]
    return [MTBENCH, *common, *flags, "--benchmark_format=json"]


def mtbench_batched(socket: str, work: Work, count: int) -> list[str]:
    return [*mtbench(socket, work, count), "--batch", "64"]


def sysbench(socket: str, work: Work, count: int) -> list[str]:
    login = [f"--mysql-socket={socket}", "--mysql-user=root", "--mysql-db=peer"]
    script = [str(ROOT / "bench/peers.lua"), f"--before={work.before}", f"--after={work.after}"]
    if work is TRANSACTION:
        script = [str(ROOT / "bench/peers_transaction.lua")]
    return ["sysbench", *script, *login, f"--events={count}", "--time=0", "run"]


def mysqlslap(socket: str, work: Work, count: int) -> list[str]:
    script = Path(socket).with_name("slap.sql")
    numbered = (f"{work.before}{i}{work.after}" for i in range(count))
    script.write_text(";".join(numbered) if work.after else work.before)
    login = ["--no-defaults", "-S", socket, "-uroot", "--create-schema=peer", "--no-drop"]
    return [
        "mariadb-slap",
        *login,
        f"--query={script}",
        "--delimiter=;",
        f"--number-of-queries={count}",
    ]


def bare_loop(socket: str, work: Work, count: int) -> list[str]:
    return [BARE_LOOP, socket, "1", str(count), work.before, *filter(None, [work.after])]


CLIENTS: dict[str, Client] = {
    "bare loop": bare_loop,
    "mtbench": mtbench,
    "mtbench --batch 64": mtbench_batched,
    "mysqlslap": mysqlslap,
    "sysbench": sysbench,
}


def mtbench_many(socket: str, work: Work, count: int) -> list[str]:
    return [*mtbench(socket, work, count // 2), "--connections", str(MANY)]


def sysbench_many(socket: str, work: Work, count: int) -> list[str]:
    return [*sysbench(socket, work, count), f"--threads={MANY}"]


def bare_epoll(socket: str, work: Work, count: int) -> list[str]:
    return [BARE_EPOLL, socket, str(MANY), str(count), work.before]


CLIENTS_OF_MANY: dict[str, Client] = {
    "sysbench": sysbench_many,
    "bare epoll loop": bare_epoll,
    "mtbench": mtbench_many,
}


@contextmanager
def sandbox(first: Work, *more_flags: str) -> Iterator[str]:
    """A new server, ready for the first work. Gives its socket."""
    flags = ["--durability", "off", "--page-size", "4k", *more_flags]
    with (
        tempfile.TemporaryDirectory(dir="/var/tmp") as folder,
        held_server(Path(folder), *flags) as socket,
    ):
        subprocess.run(mtbench(str(socket), first, 20), check=True, capture_output=True)
        yield str(socket)


def run(
    socket: str, client: Client, work: Work, count: int, wrapper: list[str]
) -> tuple[int, float]:
    """Gives the statements sent, and the CPU seconds."""
    reset = "DROP DATABASE IF EXISTS peer", "CREATE DATABASE peer CHARACTER SET utf8mb4"
    for sql in reset:
        subprocess.run([BARE_LOOP, socket, "1", "1", sql], check=True)
    subprocess.run(
        [MTBENCH, "--no-defaults", "-S", socket, "-uroot", "--mode", "drop"],
        check=True,
        capture_output=True,
    )
    command = client(socket, work, count)
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run([*wrapper, *command], check=True, capture_output=True, text=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if command[0] == MTBENCH:
        count = json.loads(done.stdout)["benchmarks"][0]["iterations"]
    return count, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def instructions(socket: str, client: Client, work: Work) -> tuple[float, float]:
    """In the threads that send statements, and in the whole process."""

    def count_for(count: int) -> tuple[int, int, int]:
        with tempfile.TemporaryDirectory() as folder:
            callgrind = [
                "valgrind",
                "--tool=callgrind",
                "--separate-threads=yes",
                f"--callgrind-out-file={folder}/thread",
            ]
            sent, _ = run(socket, client, work, count, [*YIELD_TO_SERVER, *callgrind])
            files = sorted(Path(folder).glob("thread-*"))  # The main thread comes first.
            totals = [int(re.findall(r"(?m)^totals: (\d+)", file.read_text())[0]) for file in files]
        return sent, sum(totals[1:]), sum(totals)

    sent, workers, process = map(operator.sub, count_for(3 * work.count), count_for(work.count))
    return workers / sent, process / sent


def cpu_micros(socket: str, client: Client, work: Work, scale: int = 1) -> float:
    counts = (scale * work.count // 10, 3 * scale * work.count)
    short, long = (run(socket, client, work, count, []) for count in counts)
    return (long[1] - short[1]) / (long[0] - short[0]) * 1e6


def create_rate(client: Client) -> float:
    """Tables a second with 4 threads, in the system tablespace of a new server."""
    count = 20_000
    with sandbox(PING, "--server-option", "innodb_file_per_table=0") as socket:
        if client is mtbench:
            flags = ["--mode", "create", "--tables", str(count), "--layout", "system", "--quiet"]
            login = ["--no-defaults", "-S", socket, "-uroot"]
            result = subprocess.check_output([MTBENCH, *login, *flags, "--benchmark_format=json"])
            return float(json.loads(result)["benchmarks"][0]["items_per_second"])
        schemas = [str(count // 100), "CREATE DATABASE peer_", " CHARACTER SET utf8mb4"]
        subprocess.run([BARE_LOOP, socket, "1", *schemas], check=True)
        began = time.monotonic()
        tables = [str(count), "CREATE TABLE peer_#.mt_", COLUMNS]
        subprocess.run([BARE_LOOP, socket, "4", *tables], check=True)
        return count / (time.monotonic() - began)


def require(*programs: str) -> None:
    for program in programs:
        if not shutil.which(program):
            sys.exit(f"{program} is missing.\n{__doc__}")


def compare_at_many_connections() -> None:
    require("sysbench", BARE_LOOP, BARE_EPOLL)
    print("| Work | Client | CPU, us (range) | sysbench's over it, by round (range) |")
    print("|---|---|---|---|")
    with sandbox(SELECT, "--server-option", f"max_connections={3 * MANY}") as socket:
        subprocess.run(mtbench(socket, TRANSACTION, 20), check=True, capture_output=True)
        for work in (PING, SELECT, TRANSACTION):
            clients = {
                n: c for n, c in CLIENTS_OF_MANY.items() if work.before or c is not bare_epoll
            }
            rounds = [
                {name: cpu_micros(socket, c, work, scale=10) for name, c in clients.items()}
                for _ in range(ROUNDS)
            ]
            for name in clients:
                cpu = spread([each[name] for each in rounds])
                ratio = spread([each["sysbench"] / each[name] for each in rounds], digits=2)
                print(f"| {work.name} | {name} | {cpu} | {ratio} |", flush=True)


def compare_at_one_connection() -> None:
    require("sysbench", "mariadb-slap", "valgrind", BARE_LOOP)
    print("| Statement | Client | Instructions | With the main thread | CPU, us (range) |")
    print("|---|---|---|---|---|")
    with sandbox(SELECT) as socket, sandbox(SELECT, "--server-cpus", CPU, "--pin", "off") as near:
        for work in (PING, SELECT, CREATE):
            clients = {
                name: c for name, c in CLIENTS.items() if not (work.after and c is mtbench_batched)
            }
            rounds = [
                {name: cpu_micros(socket, c, work) for name, c in clients.items()}
                for _ in range(ROUNDS)
            ]
            for name, client in clients.items():
                cpu = spread([each[name] for each in rounds])
                counts = " | ".join(f"{n:,.0f}" for n in instructions(near, client, work))
                print(f"| {work.name} | {name} | {counts} | {cpu} |", flush=True)
    print()
    for _ in range(3):
        bare, ours = create_rate(bare_loop), create_rate(mtbench)
        print(f"Tables a second: bare loop {bare:,.0f}, mtbench {ours:,.0f} ({ours / bare:.2f}x)")


def main() -> None:
    parts = {"one": compare_at_one_connection, "many": compare_at_many_connections}
    if not set(sys.argv[1:]) <= set(parts):
        sys.exit(__doc__)
    for name in sys.argv[1:] or parts:
        parts[name]()
        print()


if __name__ == "__main__":
    main()
