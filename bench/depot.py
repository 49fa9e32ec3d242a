#!/usr/bin/env python3
"""Makes the tutorial's twin, bench/tenants/depot, by capturing a made-up fleet on MariaDB."""

from __future__ import annotations

import random
import shutil
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from harness import MTBENCH, ROOT, Tools, held_server, login, output_of
from php_sites import logging_to

TWIN = ROOT / "bench/tenants/depot"
# Each customer's number of parts. The large ones get four times as many requests.
PARTS = {f"depot_{number}": 700 if number <= 10 else 20 for number in range(1, 101)}
REQUESTS = {
    "SELECT p.name, k.name, s.pieces, f.label, t.name, c.cents FROM {0}.part p "
    "JOIN {0}.kind k ON k.id = p.kind_id JOIN {0}.stock s ON s.part_id = p.id "
    "JOIN {0}.shelf f ON f.id = s.shelf_id JOIN {0}.site t ON t.id = f.site_id "
    "JOIN {0}.price c ON c.part_id = p.id WHERE p.id = {part}": 7,
    "SELECT SUM(s.pieces * c.cents) FROM {0}.stock s JOIN {0}.price c ON c.part_id = s.part_id "
    "WHERE s.shelf_id = {shelf}": 2,
    "UPDATE {0}.stock SET pieces = pieces + 1 WHERE part_id = {part}": 1,
}
CONNECTIONS, PER_SECOND, SECONDS = 16, 1500, 4


def serve(server: Tools) -> None:
    choose = random.Random(0)
    activity = [4 if parts > 20 else 1 for parts in PARTS.values()]
    with ExitStack() as stack:
        pool = []
        for _ in range(CONNECTIONS):
            client = subprocess.Popen(
                server.command("mysql"), bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL
            )
            pipe = stack.enter_context(client).stdin
            assert pipe
            pool.append(pipe)
        began = time.monotonic()
        for number in range(PER_SECOND * SECONDS):
            time.sleep(max(0, began + number / PER_SECOND - time.monotonic()))
            (schema,) = choose.choices(list(PARTS), activity)
            (request,) = choose.choices(list(REQUESTS), list(REQUESTS.values()))
            values = {"part": choose.randint(1, PARTS[schema]), "shelf": choose.randint(1, 10)}
            choose.choice(pool).write(f"{request.format(schema, **values)};\n".encode())


def main() -> None:
    shutil.rmtree(TWIN, ignore_errors=True)
    tables = (ROOT / "bench/depot.sql").read_text().partition("\n")[2]
    analyse = "ANALYZE TABLE site, shelf, kind, part, stock, price"
    with tempfile.TemporaryDirectory(dir="/var/tmp") as name:
        log = Path(name, "slow.log")
        # As in a my.cnf that was written when there were few customers.
        with held_server(Path(name, "data"), "--server-option", "table_open_cache=200") as socket:
            server = Tools(socket)
            for schema, parts in PARTS.items():
                script = tables.replace("_PARTS", f"_{parts}")
                server.sql(f"CREATE DATABASE {schema}; USE {schema}; {script} {analyse}")
            with logging_to(server, log):
                serve(server)
            capture = ["--mode", "capture", "--classes", "2", "--workload", str(log)]
            print(output_of(MTBENCH, *login(socket), *capture, "--out", TWIN))
    for path in (TWIN, *TWIN.iterdir()):
        path.chmod(0o755 if path.is_dir() else 0o644)


if __name__ == "__main__":
    main()
