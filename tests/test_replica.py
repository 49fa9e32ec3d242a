"""--replica."""

import json
import os
import signal
import time
from contextlib import suppress
from pathlib import Path

import pymysql
import pytest

from binary import mtbench, on, start
from reports import chart_of
from servers import FLAVORS, children_of, fill, program, query, wait_until
from tenants import SHOP, script


def option(words, name):
    return next((word.partition("=")[2] for word in words if word.startswith(f"--{name}=")), None)


class Side:
    def __init__(self, pid, words):
        self.pid = pid
        self.port = option(words, "port")
        self.socket = f"/proc/{pid}/cwd/../mysql.sock"

    def sql(self, *statements):
        return query(self.socket, *statements)

    def listens_at(self):
        """The addresses of its TCP sockets, as the kernel lists them."""
        own = set()
        for descriptor in Path(f"/proc/{self.pid}/fd").iterdir():
            with suppress(OSError):
                own.add(descriptor.readlink().name)
        tables = [Path("/proc/net", name) for name in ("tcp", "tcp6")]
        sockets = [
            line.split() for t in tables if t.exists() for line in t.read_text().splitlines()
        ]
        return [
            s[1].partition(":")[0] for s in sockets if s[3] == "0A" and f"socket:[{s[9]}]" in own
        ]


def at_work(running):
    """The source and the replica, once heartbeats of the measured phase arrive."""

    def find():
        assert running.process.poll() is None, running.finish().err
        children = children_of(running.process.pid).items()
        sides = [Side(pid, words) for pid, words in children if option(words, "pid-file")]
        sides.sort(key=lambda side: not side.port)
        with suppress(pymysql.Error, ValueError):
            source, replica = sides
            beats = replica.sql("SELECT beat FROM mysql.mtbench_heartbeat")[0][0]
            return beats > 5 and (source, replica)
        return None

    return wait_until(find)


TRAFFIC = "--mode traffic --tables 5 --rate 50 --warmup 0 --replica --durability relaxed"


@pytest.mark.parametrize("flavor", FLAVORS)
def test_a_replica_that_is_held_up_shows_that_lag_and_only_it_gets_in(flavor, tmp_path):
    appliers = "replica_parallel_workers" if flavor == "mysql" else "slave_parallel_threads"
    (tmp_path / "my.cnf").write_text(f"[mysqld]\n{appliers}=2\n")
    running = start(
        TRAFFIC,
        ["--server-config", tmp_path / "my.cnf"],
        "--time 6s --tenant-accounts --mysqld",
        program(flavor),
        ["--out", tmp_path / "out"],
        connector=flavor,
    )
    source, replica = at_work(running)
    assert (source.listens_at(), replica.listens_at()) == (["0100007F"], [])
    for user in ("root", "mtbench_0", "mtbench_replica"):
        # MySQL pretends that an unknown account has some plugin, even one that is not loaded.
        with pytest.raises(pymysql.OperationalError, match=r"1045|1130|1524|1698"):
            pymysql.connect(host="127.0.0.1", port=int(source.port), user=user)

    os.kill(replica.pid, signal.SIGSTOP)
    held = time.monotonic()
    time.sleep(3)
    os.kill(replica.pid, signal.SIGCONT)
    held = time.monotonic() - held

    row = running.finish().rows[0]
    assert row["lag_max_us"] / 1e6 == pytest.approx(held, rel=0.15)
    assert row["catch_up_us"] < row["lag_max_us"]
    assert (row["replica_verified_tables"], row["replica_threads"]) == (5, 2)
    series = [json.loads(line) for line in (tmp_path / "out/series.jsonl").read_text().splitlines()]
    assert max(line["lag_us"] for line in series) == row["lag_max_us"]
    assert sum(line["lag_us"] > 1e6 for line in series) >= 2
    assert "<!-- longest lag (ms) -->" in chart_of(tmp_path / "out", "The replica")[1]


@pytest.mark.sanitized
def test_ddl_is_replicated_and_a_kept_sandbox_is_left_clean(disk):
    flags = ["--replica --tenants 2 --layout system --tenant", SHOP, "--sandbox", disk]
    run = mtbench("--mode create,alter,drop --alter add-index --tenant-rows 2", *flags)
    assert [row["replica_verified_tables"] for row in run.rows] == [50, 50, 0]
    assert run.rows[0]["replica_verified_rows"] >= 100
    for row in run.rows:
        assert min(row[key] for key in ("provision_us", "lag_max_us", "catch_up_us")) > 0
        assert row["replica_peak_rss_bytes"] > 2**25
    assert list((disk / "data").glob("mtbench*")) == []
    assert not (disk / "mtbench-scratch").exists()


def test_no_case_takes_the_last_ones_replica_for_a_stranger(tmp_path):
    tenant = script(
        tmp_path,
        "CREATE TABLE t (id INT PRIMARY KEY, n INT INVISIBLE DEFAULT 1);",
        "CREATE TABLE v (id INT PRIMARY KEY, born TIMESTAMP(6) AS ROW START,",
        "  gone TIMESTAMP(6) AS ROW END, PERIOD FOR SYSTEM_TIME (born, gone))",
        "  WITH SYSTEM VERSIONING;",
    )
    flags = "--mode create,drop --tenants 5 --tenant-rows 2 --replica --replica-threads 3"
    run = mtbench(flags, "--durability off --tenant", tenant)
    assert [row["replica_verified_tables"] for row in run.rows] == [10, 0]
    assert run.rows[0]["replica_threads"] == 3


@pytest.mark.parametrize(
    ("fault", "complaint"),
    [
        ("ALTER TABLE mtbench_0.mt_0 ADD INDEX more (c)", "has other names, columns, indexes"),
        ("DROP TABLE mtbench_0.mt_0", "replication broke"),
    ],
)
def test_a_replica_that_differs_fails_the_run(fault, complaint, tmp_path):
    (tmp_path / "w.sql").write_text("INSERT INTO mt_0 (k) VALUES ({int:1:9});\n")
    running = start(TRAFFIC, "--time 3s --workload", tmp_path / "w.sql")
    at_work(running)[1].sql(fault)
    run = running.finish(status=1)
    assert complaint in run.err
    assert run.rows[0]["error_occurred"]


def test_neither_server_outlives_a_killed_run_and_no_stranger_gets_a_port(disk):
    running = start(TRAFFIC, "--time 60s --sandbox", disk)
    source, replica = at_work(running)
    source.sql("CREATE USER app@'%'")
    running.process.kill()
    running.finish(status=None)

    def has_ended(side):
        with suppress(OSError):
            return not Path(f"/proc/{side.pid}/cmdline").read_text()
        return True

    wait_until(lambda: has_ended(source) and has_ended(replica))
    assert "`app`@`%` could log in" in mtbench(TRAFFIC, "--sandbox", disk, status=3).err
    assert not (disk / "mtbench-scratch").exists()


def test_drop_clears_up_after_a_run_that_was_killed_on_a_full_disk(small_disk):
    disk = small_disk("size=500m")
    flags = "--mode traffic --tables 5 --rate 50 --warmup 0 --time 60s --replica --force --sandbox"
    running = start(flags, disk / "s")
    source, _ = at_work(running)
    fill(disk)
    # Heartbeats go on until one is prepared, and cannot get into the binary log.
    wait_until(
        lambda: any(row[4] == "Query" and row[5] > 0 for row in source.sql("SHOW PROCESSLIST"))
    )
    running.process.kill()
    running.finish(status=None)
    wait_until(lambda: not Path(f"/proc/{source.pid}/cwd").exists())

    assert mtbench("--mode drop --timeout 30 --sandbox", disk / "s").row["iterations"] == 5
    assert list(disk.glob("s/data/**/mtbench*")) == []
    running = start("--mode ping --time 1m --rate 10 --sandbox", disk / "s")
    accounts = "SELECT COUNT(*) FROM mysql.user WHERE user = 'mtbench_replica'"
    wait_until((disk / "s/mysql.sock").exists)
    assert query(disk / "s/mysql.sock", accounts) == [(0,)]
    running.process.terminate()
    running.finish(143)


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ("--mode recovery --replica", "does not apply"),
        ("--mode create --replica-threads 2", "without --replica"),
        ("--mode create --replica --server-option skip_log_bin", "needs the binary log"),
    ],
)
def test_flags_that_cannot_go_with_a_replica(flags, complaint):
    assert complaint in mtbench(flags, status=2).err


def test_an_own_server_gets_no_replica(mariadb):
    assert "is for a sandbox" in on(mariadb, "--mode create --replica", status=2).err


def test_the_disk_must_hold_both(small_disk):
    flags = ["--mode create --tables 1000 --layout file --sandbox-parent", small_disk("size=600m")]
    assert "Does not fit" not in mtbench(*flags, "--dry-run").out
    assert "on a second server" in mtbench(*flags, "--replica", status=3).err
