"""Runs under MPI. Each rank has a host of its own, and the server's counts are the oracle."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

from binary import CONNECTORS, mtbench, on, start
from hosts import Hosts, local_ranks
from servers import ROOT, Server, catalog_of, wait_until

BANK = ROOT / "tests/tenants/bank.sql"
BANK_WORKLOAD = ROOT / "tests/tenants/bank-workload.sql"
PASSWORD = "correct-horse"


class Site:
    def __init__(self, hosts, server):
        self.hosts, self.server = hosts, server
        self.login = hosts.private / "login.cnf"
        self.login.write_text(
            f"[client]\nhost={hosts.ADDRESS}\nport={server.port}\nuser=u\npassword={PASSWORD}\n"
        )

    def start(self, *flags, ranks=3):
        """The files that it names are hidden from all hosts but the first."""
        hidden = [
            Path(shutil.copy(flag, self.hosts.private)) if isinstance(flag, Path) else flag
            for flag in flags
        ]
        return start("--defaults-file", self.login, *hidden, wrapper=self.hosts.ranks(ranks))

    def run(self, *flags, ranks=3, status=0):
        return self.start(*flags, ranks=ranks).finish(status)

    def total(self, tenants, query):
        return sum(self.server.value(query.format(f"mtbench_{n}")) or 0 for n in range(tenants))

    def statements_by_host(self, start):
        """Of those that begin so, by the general log."""
        of_hosts = (f"COUNT(IF(user_host LIKE '%[10.77.0.1{n}]', 1, NULL))" for n in range(3))
        query = (
            f"SELECT {', '.join(of_hosts)} FROM mysql.general_log WHERE argument LIKE '{start}%'"
        )
        return list(self.server.sql(query)[0])


@pytest.fixture(scope="module")
def running_site():
    options = [
        "--bind-address=0.0.0.0",
        "--skip-name-resolve",
        "--general-log",
        "--log-output=TABLE",
    ]
    options += ["--skip-ssl", "--innodb-flush-log-at-trx-commit=0"]
    with (
        tempfile.TemporaryDirectory(dir="/var/tmp") as folder,
        Hosts(Path(folder)) as hosts,
        Server("mariadb", *options, wrapper=hosts.switch.wrapper) as server,
    ):
        server.add_user("ALL ON *.*")
        server.sql(f"GRANT USAGE ON *.* TO u IDENTIFIED BY '{PASSWORD}' WITH GRANT OPTION")
        yield Site(hosts, server)


@pytest.fixture
def site(running_site):
    running_site.server.reset()
    running_site.server.sql("TRUNCATE mysql.general_log")
    return running_site


@pytest.mark.parametrize(
    ("size", "per_schema", "by"), [(120, 10, "table"), (45, 100, "table"), (120, 10, "schema")]
)
def test_each_table_is_made_and_dropped_once(site, size, per_schema, by):
    row = site.run(
        f"--mode create --tables {size} --tables-per-schema {per_schema} --threads 3"
    ).row
    assert (row["iterations"], row["client_ranks"], row["errors"]) == (size, 3, 0)
    assert site.server.tables() == catalog_of(size, per_schema)
    assert site.statements_by_host("CREATE TABLE mtbench_%.mt_") == [size // 3] * 3

    row = site.run(f"--mode drop --drop-by {by} --threads 3").row
    assert (row["iterations"], row["client_ranks"]) == (size, 3)
    assert site.server.schemas() == set()
    assert all(site.statements_by_host("DROP DATABASE" if by == "schema" else "DROP TABLE"))


def test_pings_add_up_and_the_ranks_share_the_rate(site, disk):
    flags = "--mode ping --time 2500ms --warmup 0 --rate 600 --connections 6 --out", [disk / "out"]
    run = site.run(*flags)
    row = run.row
    assert row["iterations"] + row["unsent"] == 1500
    assert sum(site.statements_by_host("DO 1")) == row["iterations"]
    assert site.statements_by_host("DO 1") == pytest.approx([500] * 3, abs=50)
    series = [json.loads(line) for line in (disk / "out/series.jsonl").read_text().splitlines()]
    assert sum(line["operations"] for line in series) == row["iterations"]
    assert "loader2" in run.out


@pytest.mark.sanitized
def test_transactions_add_up_and_no_unique_value_repeats(site):
    flags = "--mode traffic --tenant", BANK, "--workload", BANK_WORKLOAD, "--tenants 4 --threads 3"
    transfers = visits = 0
    for more in ("--prepared --warmup 200ms", "--reach connect --warmup 0 --rate 300"):
        run = site.run(*flags, "--time 500ms", more)
        transfer, visit = run.phase("transfer"), run.phase("visit")
        transfers += transfer["iterations"] + transfer["untimed_iterations"]
        visits += visit["iterations"] + visit["untimed_iterations"]
        assert run.rows[0]["rejected"] == 0
        assert visit["rows_returned_per_op"] == 3
        assert site.total(4, "SELECT COUNT(*) FROM {}.transfer") == transfers
        assert site.total(4, "SELECT COUNT(*) FROM {}.visit") == visits
    assert site.total(4, "SELECT SUM(balance) FROM {}.account") == 0
    assert all(site.statements_by_host("UPDATE account"))


def test_no_rank_looks_for_a_key_that_another_has_deleted(site, tmp_path):
    workload = tmp_path / "drain.sql"
    workload.write_text("DELETE FROM visit WHERE ref = {key:visit};\n")
    flags = "--tenants 1 --tenant-rows 600 --threads 3 --rate 400 --arrivals even --time 1s"
    row = site.run(
        "--mode traffic --tenant", BANK, "--workload", workload, flags, "--warmup 0"
    ).rows[0]
    assert row["empty_share"] == 0
    assert site.total(1, "SELECT COUNT(*) FROM {}.visit") == 600 - row["iterations"]


def test_inserts_add_up_beside_an_operation(site):
    flags = "--tables 20 --time 500ms --warmup 0 --rate 600 --meanwhile migrate --out"
    folder = site.hosts.private / "out"
    run = site.run("--mode access --op insert", flags, [str(folder)])
    series = [json.loads(line) for line in (folder / "series.jsonl").read_text().splitlines()]
    rows = sum(site.server.value(f"SELECT COUNT(*) FROM {table}") for table in catalog_of(20))
    assert rows == sum(line["operations"] for line in series) > run.rows[0]["iterations"]
    assert run.phase("migrate")["iterations"] == 20
    assert run.rows[0]["during_per_second"] > 0


def test_a_search_gives_one_answer(site):
    flags = "--tenants 4 --tenant-rate 100 --time 100ms --goal-p99 2s --capacity-budget 4s"
    run = site.run("--mode capacity --tenant", BANK, "--workload", BANK_WORKLOAD, flags)
    assert {row["client_ranks"] for row in run.rows} == {3}
    assert run.rows[-1]["capacity_tenants"] == 4
    assert all(site.statements_by_host("UPDATE account"))


@pytest.mark.timing
def test_a_stall_of_one_rank_shows_in_the_p99_and_is_named(site):
    running = site.start("--mode ping --time 3s --warmup 0 --rate 900 --threads 3")
    wait_until(lambda: sum(site.statements_by_host("DO 1")) > 300)
    rank = site.hosts.rank_on(2)
    os.kill(rank, signal.SIGSTOP)
    time.sleep(0.9)
    os.kill(rank, signal.SIGCONT)
    run = running.finish()
    # The slowest 27 of 2,700 were due in the stall's first 90 ms. A mean of p99s would be a third.
    assert run.row["p99_us"] == pytest.approx(810_000, rel=0.1)
    assert run.row["p50_us"] < 50_000
    assert run.row["limiting_rank"] == 2
    assert "rank 2 on loader2 is the limit" in run.err


def test_three_hosts_have_three_times_the_ports(site):
    on(site.server, "--mode create --tables 1")
    logins = {}
    for ranks, ports in ((1, "20000 20399"), (3, "21000 21399")):
        for host in site.hosts.hosts:
            host.run(f"echo {ports} > /proc/sys/net/ipv4/ip_local_port_range")
        before = site.server.status("Connections")
        flags = "--mode traffic --reach connect --rate 600 --arrivals even --warmup 0 --threads 3"
        run = site.run(flags, ranks=ranks, status=1)
        assert "ran out of local ports" in run.err
        logins[ranks] = run.row["iterations"]
        assert 0 < site.server.status("Connections") - before - logins[ranks] < 30
    for host in site.hosts.hosts:
        host.run("echo 32768 60999 > /proc/sys/net/ipv4/ip_local_port_range")
    assert logins[3] / logins[1] == pytest.approx(3, rel=0.2)


@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP])
def test_a_dead_rank_fails_the_run_and_the_catalog_can_be_resumed(site, fate):
    running = site.start("--mode create --tables 6000 --threads 3 --timeout 3")
    wait_until(site.server.tables)
    os.kill(site.hosts.rank_on(1), fate)
    began = time.monotonic()
    run = running.finish(status=None)
    assert run.status != 0
    assert time.monotonic() - began < 15
    if fate == signal.SIGSTOP:
        assert run.status == 1
        assert "rank 1 on loader1 has given no sign of life" in run.err
        assert "catalog 'mtbench' remains" in run.err
        assert run.row["error_occurred"]
    wait_until(lambda: not any(map(site.hosts.rank_on, range(3))))
    site.run("--mode drop --drop-by schema")
    assert site.server.schemas() == set()


def test_a_failure_names_its_rank_and_the_next_run_finishes_the_catalog(site):
    running = site.start("--mode create --tables 600 --tables-per-schema 20 --threads 3")
    listing = "SELECT id FROM information_schema.processlist WHERE host LIKE '10.77.0.12:%'"
    (session,), *_ = wait_until(lambda: site.server.sql(listing + " AND info LIKE 'CREATE%'"))
    site.server.sql(f"KILL {session}")
    assert "rank 2 on loader2: error" in running.finish(1).err
    made = len(site.server.tables())
    assert site.run("--mode create").row["iterations"] == 600 - made > 0
    assert site.server.tables() == catalog_of(600, 20)


SNIFF = """import socket, sys
wire = socket.socket(socket.AF_PACKET, socket.SOCK_RAW, socket.htons(3))
print(flush=True)
while True:
    sys.stdout.buffer.write(wire.recv(1 << 17))
    sys.stdout.flush()
"""


def test_no_password_is_on_a_command_line_or_on_the_wire(site, tmp_path):
    with (tmp_path / "packets").open("wb") as packets:
        command = [*site.hosts.hosts[1].wrapper, sys.executable, "-c", SNIFF]
        sniffer = subprocess.Popen(command, stdout=packets)
    try:
        wait_until((tmp_path / "packets").read_bytes)
        running = site.start("--mode ping --time 1s --warmup 0 --rate 30")
        wait_until(lambda: any(site.statements_by_host("DO 1")))
        for number in range(3):
            assert PASSWORD not in Path(f"/proc/{site.hosts.rank_on(number)}/cmdline").read_text()
        running.finish()
    finally:
        sniffer.kill()
    heard = (tmp_path / "packets").read_bytes()
    assert b"loader2" in heard  # So it has heard the ranks greet each other.
    assert PASSWORD.encode() not in heard


def test_a_typed_password_leaves_every_rank(site):
    running = site.start(f"--mode ping --time 1s --warmup 0 --rate 30 --password={PASSWORD}")
    wait_until(lambda: any(site.statements_by_host("DO 1")))
    for number in range(3):
        assert PASSWORD not in Path(f"/proc/{site.hosts.rank_on(number)}/cmdline").read_text()
    assert "that of the launcher still shows it" in running.finish().err


def test_ranks_on_one_machine_can_use_a_sandbox():
    flags = "--mode create,access,metadata --tables 30 --time 100ms --durability off --threads 1"
    run = mtbench(flags, wrapper=local_ranks(2))
    ranks = {row["name"].split("/")[0]: (row["client_ranks"], row["threads"]) for row in run.rows}
    assert ranks == {"create": (2, 2), "access": (2, 2), "metadata": (1, 1)}
    assert "rank 0 runs metadata by itself" in run.err


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--mode fsync", "runs on one machine"),
        ("--mode traffic --meanwhile move", "runs on one machine"),
        ("--mode ping --connections 1", "raise --connections"),
    ],
)
def test_what_ranks_cannot_share_is_refused_once(flags, words):
    assert mtbench(flags, wrapper=local_ranks(2), status=2).err.count(words) == 1


def test_ranks_that_cannot_find_each_other_refuse_to_run(mariadb):
    error = on(mariadb, "--mode create", env={"PMI_SIZE": "3"}, status=3).err
    assert "does not find the other ranks" in error
    assert mariadb.schemas() == set()


def test_a_build_without_mpi_refuses_several_ranks(mysql):
    assert "MPI" not in subprocess.check_output([CONNECTORS["mysql"], "--version"], text=True)
    assert "built without MPI" in on(mysql, "--mode create", wrapper=local_ranks(2), status=3).err
    assert mysql.schemas() == set()
    assert on(mysql, "--mode ping --time 10ms", wrapper=local_ranks(1)).row["client_ranks"] == 1
