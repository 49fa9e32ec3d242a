"""--via, through Debian's HAProxy, and the tests' own proxy where statements must be seen."""

import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import pytest

from binary import mtbench, on, start
from hosts import local_ranks
from proxy import Proxy, error_packet
from servers import ROOT, Server, catalog_of, wait_until

BANK = ["--mode", "traffic", "--tenants", "3", "--tenant", ROOT / "tests/tenants/bank.sql"]
BANK += ["--workload", ROOT / "tests/tenants/bank-workload.sql", "--warmup", "0"]
INSERTS = "--mode access --op insert --tables 3 --warmup 0"


class HaProxy:
    """On a port and on a socket. Servers after the first stand by, unless `balances`."""

    def __init__(self, folder, *servers, balances=False, idle="60s"):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.flags = ["--via", f"127.0.0.1:{self.port}"]
        self.socket = folder / "proxy.sock"
        self._config = folder / "haproxy.cfg"
        lines = ["listen mysql", "mode tcp", f"bind 127.0.0.1:{self.port}", f"bind {self.socket}"]
        lines += [f"timeout {side} {idle}" for side in ("connect", "client", "server")]
        lines += ["retries 0", "default-server check inter 100ms fall 1 rise 1"]
        for number, server in enumerate(servers):
            role = "backup" if number > 0 and not balances else ""
            lines.append(f"server s{number} 127.0.0.1:{server.port} {role}")
        self._config.write_text("\n".join(lines) + "\n")
        self.start()

    def start(self):
        program = shutil.which("haproxy", path=f"/usr/sbin:/usr/bin:{ROOT}/build/haproxy/usr/sbin")
        self._process = subprocess.Popen([program, "-q", "-db", "-f", self._config])
        wait_until(self._listens)

    def _listens(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True
        return False

    def kill(self):
        self._process.kill()
        self._process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()


@pytest.fixture
def haproxy(server, disk):
    with HaProxy(disk, server) as proxy:
        yield proxy


@pytest.fixture(scope="module")
def running_stranger():
    with Server("mariadb", "--skip-ssl") as server:
        yield server


@pytest.fixture
def stranger(running_stranger):
    """Another server, with a catalog of the same name."""
    running_stranger.reset()
    on(running_stranger, "--mode create --tables 3")
    return running_stranger


def rows_in(server):
    return sum(server.value(f"SELECT COUNT(*) FROM {table}") for table in catalog_of(3))


def in_tenants(server, query):
    return sum(server.value(query.format(f"mtbench_{number}")) for number in range(3))


def test_the_counts_through_haproxy_are_the_servers(server, haproxy):
    row = on(server, INSERTS, "--time 300ms --connections 8 --threads 2", haproxy.flags).row
    assert rows_in(server) == row["iterations"]
    assert (row["gap_us"], row["reconnects"]) == (0, 0)
    assert row["cache_hits_per_op"] > 0
    on(server, "--mode drop")

    visits = 0
    for flags in ("--prepared", "--reach connect --rate 100"):
        run = on(server, BANK, "--time 300ms", flags, haproxy.flags)
        visits += run.phase("visit")["iterations"]
        assert in_tenants(server, "SELECT COUNT(*) FROM {}.visit") == visits
    assert "mtbench_token" not in [name for (name,) in server.sql("SHOW TABLES FROM mtbench")]


def test_only_the_load_goes_through_and_it_sets_nothing(mariadb):
    seen = []
    with Proxy(mariadb, seen.append) as proxy:
        via = f"--via 127.0.0.1:{proxy.port} --time 100ms"
        row = on(mariadb, INSERTS, via).row
        assert sum(sql.startswith("INSERT") for sql in seen) == row["iterations"]
        on(mariadb, "--mode drop")
        on(mariadb, BANK, via)
    verbs = {sql.split()[0] for sql in seen}
    assert verbs <= {"INSERT", "UPDATE", "SELECT", "USE", "BEGIN", "COMMIT", "ROLLBACK"}
    assert not any("@" in sql for sql in seen)


@pytest.mark.timing
@pytest.mark.parametrize(
    ("flags", "wrapper"),
    [("--threads 2", []), ("--connections 30 --threads 2 --rate 500", local_ranks(2))],
    ids=["alone", "ranks"],
)
def test_a_restart_of_the_proxy_is_a_gap_of_its_length(mariadb, disk, flags, wrapper):
    on(mariadb, "--mode create --tables 3")
    with HaProxy(disk, mariadb) as proxy:
        via = ["--via", proxy.socket]
        running = on(mariadb, INSERTS, "--time 2s", flags, via, run=start, wrapper=wrapper)
        wait_until(lambda: rows_in(mariadb))
        proxy.kill()
        began = time.monotonic()
        time.sleep(1)
        proxy.start()
        gap = time.monotonic() - began
        run = running.finish()
    assert run.row["gap_us"] == pytest.approx(1e6 * gap, rel=0.1)
    assert run.row["reconnects"] == run.row["errors"] == (30 if wrapper else 2)
    assert 0 <= rows_in(mariadb) - run.row["iterations"] <= run.row["errors"]
    assert "had a gap of" in run.err


@pytest.mark.parametrize("flags", ["--prepared --connections 8 --threads 2", "--reach connect"])
@pytest.mark.sanitized
def test_transactions_go_on_whole_after_a_restart(server, haproxy, flags):
    on(server, BANK[2:6], "--mode create")
    running = on(server, BANK, "--time 2s --rate 200", flags, haproxy.flags, run=start)
    wait_until(lambda: in_tenants(server, "SELECT COUNT(*) FROM {}.visit") > 3)
    haproxy.kill()
    time.sleep(0.2)
    haproxy.start()
    before = in_tenants(server, "SELECT COUNT(*) FROM {}.transfer")
    row = running.finish().rows[0]
    assert row["abandoned"] >= row["reconnects"] > 0
    assert row["failed_share"] > 0
    assert in_tenants(server, "SELECT COUNT(*) FROM {}.transfer") > before
    assert in_tenants(server, "SELECT SUM(balance) FROM {}.account") == 0


@pytest.mark.parametrize("code", [1047, 9001, 1836])
def test_a_proxy_without_a_writer_is_an_outage_too(mariadb, code):
    errors = [error_packet(code)] * 3

    def fail(sql):
        return errors.pop() if sql.startswith("INSERT") and errors else None

    with Proxy(mariadb, fail) as proxy:
        row = on(mariadb, INSERTS, f"--time 500ms --threads 1 --via 127.0.0.1:{proxy.port}").row
    assert row["reconnects"] == row[f"errors_{code}"] == 3
    assert rows_in(mariadb) == row["iterations"]


def test_a_proxy_that_stays_away_fails_the_run(mariadb, disk):
    on(mariadb, "--mode create --tables 3")
    with HaProxy(disk, mariadb) as proxy:
        running = on(mariadb, INSERTS, "--time 60s --timeout 2", proxy.flags, run=start)
        wait_until(lambda: rows_in(mariadb))
    run = running.finish(1)
    assert run.row["error_occurred"]
    assert run.row["gap_us"] >= 2e6


@pytest.mark.parametrize("flags", [INSERTS, BANK, "--mode ping"], ids=["own", "tenant", "ping"])
def test_a_proxy_to_another_server_is_refused_before_any_change(mariadb, stranger, disk, flags):
    with HaProxy(disk, stranger) as proxy:
        assert "leads to another server" in on(mariadb, flags, proxy.flags, status=3).err
    assert mariadb.schemas() == set()
    assert rows_in(stranger) == 0


def test_a_failover_to_a_stranger_ends_the_run_before_it_writes_there(mariadb, stranger):
    def fail_over(sql):
        if not sql.startswith("INSERT"):
            return None
        proxy.server = stranger
        return error_packet(1053)

    with Proxy(mariadb, fail_over) as proxy:
        run = on(mariadb, INSERTS, f"--via 127.0.0.1:{proxy.port}", status=1)
    assert "leads to another server" in run.err
    assert rows_in(stranger) == 0


@pytest.fixture
def replicated():
    with (
        Server("mariadb", "--skip-ssl", "--log-bin", "--server-id=1") as primary,
        Server("mariadb", "--skip-ssl", "--server-id=2") as replica,
    ):
        replica.sql(
            f"CHANGE MASTER TO MASTER_HOST='127.0.0.1', MASTER_PORT={primary.port}, "
            "MASTER_USER='root', MASTER_SSL=0, MASTER_CONNECT_RETRY=1",
            "START SLAVE",
        )
        on(primary, "--mode create,access --tables 3 --time 1ms --force")
        wait_until(lambda: replica.tables() == catalog_of(3) and rows_in(replica) == 3)
        yield primary, replica


def test_a_balancer_may_send_reads_to_a_late_replica_but_no_writes(replicated, disk):
    primary, replica = replicated
    replica.sql("STOP SLAVE", "CHANGE MASTER TO MASTER_DELAY=1", "START SLAVE")
    before = rows_in(replica)
    with HaProxy(disk, primary, replica, balances=True) as proxy:
        run = on(primary, "--mode access --time 100ms --warmup 0", proxy.flags)
        assert "cache_hits_per_op" not in run.row
        replica.sql("STOP SLAVE", "CHANGE MASTER TO MASTER_DELAY=0", "START SLAVE")
        for read_only, words in ((1, "read-only"), (0, "break its replication")):
            replica.sql(f"SET GLOBAL read_only={read_only}")
            assert words in on(primary, INSERTS, "--force", proxy.flags, status=3).err
    assert rows_in(replica) == before


def test_after_a_failover_writes_wait_until_the_replica_is_promoted(replicated, disk):
    primary, replica = replicated
    replica.sql("SET GLOBAL read_only=1")
    before = rows_in(replica)
    with HaProxy(disk, primary, replica) as proxy:
        running = on(primary, INSERTS, "--time 3s --rate 200 --force", proxy.flags, run=start)
        wait_until(lambda: rows_in(replica) > before + 10)
        primary.kill()
        replica.sql("STOP SLAVE")
        before, asked = rows_in(replica), replica.status("Com_show_variables")
        wait_until(lambda: replica.status("Com_show_variables") > asked + 40)
        assert rows_in(replica) == before
        replica.sql("SET GLOBAL read_only=0")
        run = running.finish()
    assert rows_in(replica) > before + 10
    assert run.row["max_us"] > 0.5 * run.row["gap_us"] > 0
    assert "syncs_per_op" not in run.row
    assert "led to another server that has the catalog" in run.err


def test_an_idle_timeout_is_no_long_gap(mariadb, disk):
    with HaProxy(disk, mariadb, idle="300ms") as proxy:
        flags = "--time 2s --rate 3 --threads 2 --timeout 1"
        row = on(mariadb, INSERTS, flags, proxy.flags).row
    assert row["reconnects"] > 2
    assert row["gap_us"] < 500_000


def test_a_gap_does_not_draw_the_phase_out(mariadb, disk):
    on(mariadb, "--mode create --tables 3")
    with HaProxy(disk, mariadb) as proxy:
        flags = "--time 1s --rate 200 --connections 8 --threads 2 --warmup 0"
        running = on(mariadb, INSERTS, flags, proxy.flags, run=start)
        wait_until(lambda: rows_in(mariadb))
    run = running.finish()
    assert run.row["iterations"] + run.row["unsent"] == 200
    assert run.row["iterations"] * run.row["real_time"] < 2e6
    assert "lower --rate" not in run.err


def test_a_search_repeats_a_probe_that_had_a_gap(mariadb):
    faults = [error_packet(1053)]

    def fail_once(sql):
        if not sql.startswith("UPDATE") or not faults:
            return None
        return faults.pop() if is_timed() else None

    def is_timed():
        return (folder / "series.jsonl").exists() and (folder / "series.jsonl").stat().st_size

    flags = "--mode capacity --tenants 1 --tenant-rate 200 --time 2s --warmup 0 --goal-p99 2s"
    with Proxy(mariadb, fail_once) as proxy, tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        more = f"--goal-errors 0 --capacity-budget 12s --out {name} --via 127.0.0.1:{proxy.port}"
        run = on(mariadb, BANK[4:], flags, more)
    assert "The proxy had a gap of" in run.err
    assert run.rows[-1]["capacity_tenants"] == 1


def test_the_servers_counters_do_not_pass_an_operations_work_for_the_loads(mariadb, disk):
    with HaProxy(disk, mariadb) as proxy:
        run = on(mariadb, BANK, "--time 200ms --rate 100 --meanwhile neighbour", proxy.flags)
    assert not {"cache_hits_per_op", "rows_examined_per_op"} & set(run.rows[0])
    assert run.phase("neighbour")["iterations"] > 0


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--mode ping --via proxy:6033", "name that too"),
        ("--mode create --via proxy:6033 -S none", "does not apply"),
        ("--mode ping --via proxy -S none", "HOST:PORT"),
        ("--mode ping --via mysql://u:secret@proxy:6033 -S none", "not '...@proxy:6033'"),
        ("--mode ping --host mysql://u:secret@db", "not '...@db'"),
    ],
)
def test_a_proxy_needs_a_server_a_load_and_an_address(flags, words):
    assert words in mtbench(flags, status=2).err
