#!/usr/bin/env python3
"""Runs mtbench, sysbench, mysqlslap and bare C API loops in turn, and prints what each costs.

one      a ping, a select and a create on one connection
many     a ping, a select and a transaction on 256
queues   mtbench's estimate of the wait for its thread, against a trace of the server (as root)
paced    transactions at a fixed rate, and as fast as they go
pages    WordPress's pages, from the folder that bench/wordpress.py has left (--sites)
logins   a login for each select, plain and with TLS
memory   5,000 connections, plain and with TLS
waiting  the whole of `--mode create` against its timed part (--tables, --durability)

Needs `tools/setup --tests`, and the packages sysbench, mariadb-client and valgrind. Every client
uses the same connector, and one thread unless it needs one for each connection. A CPU time is the
difference between a longer and a shorter run, so that starting and connecting drop out.
"""

from __future__ import annotations

import argparse
import json
import operator
import os
import re
import resource
import shutil
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from clients import (
    BARE,
    COLUMNS,
    Client,
    Work,
    bare,
    mtbench,
    mtbench_batched,
    mysqlslap,
    other_mtbench,
    sysbench,
)
from harness import (
    MTBENCH,
    ROOT,
    SHOP,
    SHOP_WORKLOAD,
    Tools,
    held_server,
    login,
    output_of,
    spread,
    timed,
)

sys.path.append(str(ROOT / "tools"))
from mtbench_tools import bpftrace
from mtbench_tools.bpftrace_output import maps_in

# The connector takes some 240 instructions more if it has to wait for a reply. On the server's CPU
# and at idle priority, no client ever has to, and so the counts repeat.
CPU = str(min(os.sched_getaffinity(0)))
YIELD_TO_SERVER = ("taskset", "--cpu-list", CPU, "chrt", "--idle", "0")

PING = Work("ping", "Com_do", 5_000, ("--mode", "ping"), before="DO 1")
SELECT = Work(
    "select",
    "Com_select",
    5_000,
    ("--mode", "access", "--prefix", "rows", "--tables", "1"),
    before="SELECT c FROM rows_0.mt_0 WHERE id=1",
)
CREATE = Work(
    "create",
    "Com_create_table",
    400,
    ("--mode", "create", "--tables-per-schema", "1M"),
    before="CREATE TABLE peer.mt_",
    after=COLUMNS,
)
TRAFFIC = ("--mode", "traffic", "--prefix", "many", "--tables", "1", "--tenant-rows", "10000")
TRANSACTION = Work(
    "transaction",
    "Com_commit",
    1_000,
    (*TRAFFIC, "--workload", str(ROOT / "bench/peers_transaction.sql")),
    script=(str(ROOT / "bench/peers_transaction.lua"),),
)
SHOPS = ("--prefix", "shop", "--tenant", str(SHOP), "--tenants", "10", "--tenant-rows", "100")
SHOPPING = Work("shop", "", 1_000, ("--mode", "traffic", *SHOPS, "--workload", str(SHOP_WORKLOAD)))


@contextmanager
def sandbox(*flags: str) -> Iterator[Tools]:
    flags = ("--durability", "off", "--page-size", "4k", *flags)
    with (
        tempfile.TemporaryDirectory(dir="/var/tmp") as folder,
        held_server(Path(folder), *flags, "--server-option", "max_connections=5100") as socket,
    ):
        yield Tools(socket)


@contextmanager
def tls_sandbox() -> Iterator[tuple[Tools, Path]]:
    """Also gives a folder with one certificate, which stands for all three parties."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as name:
        folder = Path(name)
        folder.chmod(0o755)
        key, certificate = folder / "client-key.pem", folder / "client-cert.pem"
        new = ["-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=localhost"]
        output_of("openssl", "req", *new, "-keyout", key, "-out", certificate)
        key.chmod(0o644)
        shutil.copy(certificate, folder / "cacert.pem")
        files = (f"ssl_ca={certificate}", f"ssl_cert={certificate}", f"ssl_key={key}")
        with sandbox(*(f"--server-option={file}" for file in files)) as server:
            yield server, folder


def run(server: Tools, client: Client, work: Work, count: int, *wrapper: str) -> tuple[int, float]:
    """Gives the operations done, and the CPU seconds."""
    server.sql("DROP DATABASE IF EXISTS peer; CREATE DATABASE peer CHARACTER SET utf8mb4")
    output_of(MTBENCH, *login(server.socket), "--mode", "drop")
    command = client(server.socket, work, count)

    def counted() -> int:
        return int(server.sql(f"SHOW GLOBAL STATUS LIKE '{work.counter}'").split()[1])

    earlier = counted() if work.counter else 0
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output = output_of(*wrapper, *command)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = (
        counted() - earlier if work.counter else json.loads(output)["benchmarks"][0]["iterations"]
    )
    return done, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def cpu_micros(server: Tools, work: Work, client: Client) -> float:
    short, long = (run(server, client, work, n * work.count) for n in (1, 12))
    return (long[1] - short[1]) / (long[0] - short[0]) * 1e6


def peak_mebibytes(server: Tools, work: Work, client: Client) -> float:
    return timed(*client(server.socket, work, 4 * work.count))[1]


def instructions(server: Tools, work: Work, client: Client) -> tuple[float, float]:
    """In the threads that send statements, and in the whole process."""

    def count_for(count: int) -> tuple[int, int, int]:
        with tempfile.TemporaryDirectory() as folder:
            callgrind = ["valgrind", "--tool=callgrind", "--trace-children=yes"]
            callgrind += ["--separate-threads=yes", f"--callgrind-out-file={folder}/thread"]
            sent, _ = run(server, client, work, count, *YIELD_TO_SERVER, *callgrind)
            files = sorted(Path(folder).glob("thread-*"))  # The main thread comes first.
            totals = [int(re.findall(r"(?m)^totals: (\d+)", file.read_text())[0]) for file in files]
        return sent, sum(totals[1:]), sum(totals)

    sent, workers, process = map(operator.sub, count_for(3 * work.count), count_for(work.count))
    return workers / sent, process / sent


def shares_at_client(server: Tools, work: Work) -> tuple[float, float]:
    """Percent of the latency: by mtbench's figures, and by the kernel's events in the server."""
    program = (ROOT / "bench/outside.bt").read_text()
    with bpftrace.attach(server.pid(), program) as tracer:
        output = output_of(*mtbench(server.socket, work, 12 * work.count))
        maps = maps_in(tracer.finish())
    row = json.loads(output)["benchmarks"][0]
    estimated = row["client_wait_us"] + row["cpu_time"]
    traced = int(maps["@outside"]) / 1000 / row["iterations"]
    return 100 * estimated / row["mean_us"], 100 * traced / row["mean_us"]


def create_rate(is_bare: bool) -> float:
    """Tables a second with 4 threads, in the system tablespace of a new server."""
    count = 20_000
    with sandbox("--server-option", "innodb_file_per_table=0") as server:
        if not is_bare:
            flags = ["--mode", "create", "--tables", str(count), "--layout", "system", "--quiet"]
            result = output_of(MTBENCH, *login(server.socket), *flags, "--benchmark_format=json")
            return float(json.loads(result)["benchmarks"][0]["items_per_second"])
        loop = [BARE / "bare_loop", server.socket]
        output_of(*loop, "1", str(count // 100), "CREATE DATABASE peer_", " CHARACTER SET utf8mb4")
        began = time.monotonic()
        output_of(*loop, "4", str(count), "CREATE TABLE peer_#.mt_", COLUMNS)
        return count / (time.monotonic() - began)


def reading_pages(log: Path, site: str) -> Iterator[tuple[str, list[str]]]:
    """The entries and the statements of each of the site's connections that wrote nothing."""
    entries = defaultdict(list)
    text = re.sub(r"(?m)^(# Time: .*|SET timestamp=.*|use `\w+`;)\n", "", log.read_text())
    for entry in re.findall(r"(?ms)^# User@Host.*?(?=^# User@Host|\Z)", text):
        entries[re.findall(r"Thread_id: (\d+)", entry)[0]].append(entry)
    for page in entries.values():
        sql = [re.sub(r"(?m)^#.*\n", "", entry).strip().removesuffix(";") for entry in page]
        whole = "".join(page)
        if f"Schema: {site} " in whole and not re.search(r"(?m)^(INSERT|UPDATE|DELETE)", whole):
            yield whole, [statement for statement in sql if statement]


class Comparisons:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.ours: dict[str, Client] = {"mtbench": mtbench}
        if options.other:
            self.ours["the other mtbench"] = other_mtbench(options.other)

    def in_turn(self, name: str, figures: Mapping[str, Callable[[], float]]) -> None:
        """Prints a line for each, with its ratio to the first in the same round."""
        rounds = [[figure() for figure in figures.values()] for _ in range(self.options.rounds)]
        for place, client in enumerate(figures):
            own = spread([each[place] for each in rounds])
            ratio = spread([each[place] / each[0] for each in rounds], digits=2) if place else ""
            print(f"| {name} | {client} | {own} | {ratio} |", flush=True)

    def cpu(self, server: Tools, work: Work, peers: Mapping[str, Client]) -> None:
        run(server, mtbench, work, work.count)  # This builds its catalog.
        clients = {**self.ours, **peers}
        self.in_turn(
            work.name, {n: partial(cpu_micros, server, work, c) for n, c in clients.items()}
        )

    def one(self) -> None:
        peers = {"bare loop": bare("bare_loop"), "mysqlslap": mysqlslap, "sysbench": sysbench}
        batched = {**peers, "mtbench --batch 64": mtbench_batched}
        with sandbox() as server:
            for work, others in ((PING, batched), (SELECT, batched), (CREATE, peers)):
                self.cpu(server, work, others)
        print("\n| Work | Client | Instructions | With the main thread |\n|---|---|---|---|")
        with sandbox("--server-cpus", CPU, "--pin", "off") as server:
            for work, others in ((PING, batched), (SELECT, batched), (CREATE, peers)):
                run(server, mtbench, work, work.count)
                for name, client in {**self.ours, **others}.items():
                    counts = " | ".join(f"{n:,.0f}" for n in instructions(server, work, client))
                    print(f"| {work.name} | {name} | {counts} |", flush=True)
        print()
        rates = {"mtbench": False, "bare loop": True}
        self.in_turn("tables/s", {name: partial(create_rate, b) for name, b in rates.items()})

    def many(self) -> None:
        loops = {"bare epoll loop": bare("bare_epoll"), "bare io_uring loop": bare("bare_uring")}
        with sandbox() as server:
            for work, others in ((PING, loops), (SELECT, loops), (TRANSACTION, {})):
                crowded = replace(work, connections=256, count=3 * work.count)
                self.cpu(server, crowded, {**others, "sysbench": sysbench})

    def queues(self) -> None:
        with sandbox() as server:
            for work, connections in ((SELECT, 256), (PING, 16), (SHOPPING, 20)):
                run(server, mtbench, work, work.count)
                crowded = replace(work, connections=connections)
                rounds = [shares_at_client(server, crowded) for _ in range(self.options.rounds)]
                for place, source in enumerate(("mtbench", "the trace")):
                    share = spread([each[place] for each in rounds], digits=0)
                    print(f"| {work.name}, % of the latency | {source} | {share} | |", flush=True)

    def paced(self) -> None:
        with sandbox() as server:
            for work, peers in ((SHOPPING, {}), (TRANSACTION, {"sysbench": sysbench})):
                pooled = replace(work, connections=20)
                self.cpu(server, pooled, peers)
                self.cpu(server, replace(pooled, name=f"{work.name}, 2,000/s", rate=2000), peers)

    def pages(self) -> None:
        if not self.options.sites:
            sys.exit("Name the folder that bench/wordpress.py has left, with --sites")
        entries, pages = zip(*reading_pages(self.options.sites / "slow.log", "medium"), strict=True)
        with sandbox("--page-size", "16k") as server:
            log = server.socket.with_name("pages.log")
            log.write_text("".join(entries))
            dump = ("--tenant", f"{self.options.sites}/sites.sql.gz", "--tenant-mix", "medium=1")
            catalog = ("--mode", "traffic", "--prefix", "wp")
            output_of(MTBENCH, *login(server.socket), *catalog, *dump, "--mode", "create")
            work = Work("WordPress, a select", "Com_select", 2_000, (*catalog, f"--workload={log}"))
            work = replace(work, pages=tuple(map(tuple, pages)), schema="wp_0", connections=16)
            self.cpu(server, work, {"mysqlslap": mysqlslap, "sysbench": sysbench})

    def logins(self) -> None:
        select = "SELECT c FROM mt_0 WHERE id=1"
        with tls_sandbox() as (server, certificates):
            workload = server.socket.with_name("select.sql")
            workload.write_text(f"{select};\n")
            mode = (*TRAFFIC, "--workload", str(workload), "--reach", "connect")
            plain = Work("login", "Com_select", 1_000, mode, pages=((select,),), schema="many_0")
            plain = replace(plain, connections=16)
            secure = replace(plain, name="login with TLS", count=100, has_tls=True)
            for work in (plain, replace(secure, certificates=certificates)):
                self.cpu(server, work, {"sysbench": sysbench})

    def memory(self) -> None:
        with tls_sandbox() as (server, _):
            for work in (PING, SHOPPING):
                plain = replace(work, connections=5000)
                ways = {"": plain, ", TLS": replace(plain, has_tls=True)}
                figures = {
                    name + way: partial(peak_mebibytes, server, each, client)
                    for name, client in self.ours.items()
                    for way, each in ways.items()
                }
                self.in_turn(f"{work.name}, MiB", figures)

    def waiting(self) -> None:
        flags = ["--mode", "create", "--tables", self.options.tables, "--benchmark_format=json"]
        flags += ["--durability", self.options.durability]
        flags += ["--layout", "system", "--page-size", "4k"]

        def percent(program: str) -> float:
            began = time.monotonic()
            row = json.loads(output_of(program, *flags))["benchmarks"][0]
            measured = float(row["iterations"] / row["items_per_second"])
            whole = time.monotonic() - began
            disk = row["bytes_per_table"] * row["iterations"] / 2**30
            print(f"{whole:.1f} s, {measured:.1f} s timed, {disk:.1f} GiB", file=sys.stderr)
            return 100 * whole / measured

        programs = [MTBENCH, self.options.other]
        figures = {n: partial(percent, p) for n, p in zip(self.ours, programs, strict=False)}
        self.in_turn("% of the timed part", figures)


def main() -> None:
    parts = ("one", "many", "queues", "paced", "pages", "logins", "memory", "waiting")
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="+", choices=parts, metavar="PART")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--other", help="another build of mtbench, to take turns too")
    parser.add_argument("--sites", type=Path)
    parser.add_argument("--tables", default="1M")
    parser.add_argument("--durability", default="off")
    options = parser.parse_args()
    for program in ("sysbench", "mariadb-slap", "valgrind", BARE / "bare_uring"):
        if not shutil.which(program):
            sys.exit(f"{program} is missing.\n{__doc__}")
    for part in options.parts:
        print("| Work | Client | CPU in us, unless it says | Over mtbench's |\n|---|---|---|---|")
        getattr(Comparisons(options), part)()
        print()


if __name__ == "__main__":
    main()
