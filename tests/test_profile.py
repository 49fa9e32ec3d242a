import time
from contextlib import contextmanager

import pymysql
import pytest

from binary import mtbench, on, start, strict_json
from proxy import as_if_remote
from reports import chart_of
from servers import ROOT, program, wait_until

THRASHING = (
    "--mode access --tables 600 --threads 8 --time 2 --warmup 0 --durability off "
    "--server-option table_open_cache=64"
)

PARTS = ("cpu", "cpu_wait", "locks", "syncs", "page_reads", "rest")


def locks_in(folder):
    (file,) = folder.glob("profiles/*/locks.json")
    assert file.with_suffix(".svg").stat().st_size > 0
    return strict_json(file.read_text())["locks"]


@pytest.mark.usefixtures("ebpf_permitted", "perf_permitted")
def test_a_thrashed_cache_shows_its_lock_and_its_code(tmp_path):
    run = mtbench(THRASHING, "--profile cpu,locks --out", tmp_path, "--mysqld", program("mysql"))
    assert "LOCK_open" in [lock["name"] for lock in locks_in(tmp_path)[:4]]
    (folded,) = tmp_path.glob("profiles/*/cpu.folded")
    assert "open_table_from_share" in folded.read_text()
    assert "mysql_create_table" not in folded.read_text()  # Only the timed phase is captured.
    assert "Hottest code" in run.out
    assert run.row["profiled"] == 1
    assert sum(run.row[f"time_{part}_us"] for part in PARTS) == pytest.approx(run.row["mean_us"])
    cpu = strict_json(folded.with_suffix(".json").read_text())
    sampled_us = cpu["statement_us"] / run.row["iterations"]
    assert run.row["time_cpu_us"] == pytest.approx(sampled_us, rel=0.25)
    assert {"opening the table", "reading the dictionary entry"} & {
        stage["name"] for stage in cpu["stages"][:2]
    }
    frame, flames = chart_of(tmp_path, "CPU flame graph")
    assert frame.startswith('<iframe sandbox="allow-scripts"')
    assert "function zoom" in flames
    assert "<!-- mean latency (ms) -->" in chart_of(tmp_path, "Where the time")[1]


@pytest.mark.usefixtures("ebpf_permitted")
@pytest.mark.timing
def test_a_planted_sync_delay_is_the_time_in_syncs(tmp_path):
    """In memory a sync takes just the planted 5 ms, and with these settings an insert needs one."""
    options = ["sync_binlog=1", "log_bin=log", "innodb_flush_log_at_trx_commit=0"]
    run = mtbench(
        "--mode access --op insert --tables 1 --threads 1 --time 1 --warmup 0 --profile locks",
        [f"--server-option={option}" for option in options],
        ["--sandbox-parent", "/dev/shm", "--out", tmp_path, "--mysqld", program("mariadb")],
        env={"LD_PRELOAD": str(ROOT / "build/tests/libslow_syncs.so")},
    )
    assert run.row["time_syncs_us"] == pytest.approx(5000, rel=0.15)
    assert run.row["time_locks_us"] < 500


@pytest.mark.usefixtures("ebpf_permitted")
def test_a_small_pool_shows_as_page_reads(tmp_path):
    options = ["innodb_buffer_pool_size=6M", "innodb_flush_method=O_DIRECT"]
    run = mtbench(
        "--mode access --tables 300 --threads 1 --time 1 --warmup 0 --profile locks",
        [f"--server-option={option}" for option in options],
        ["--out", tmp_path, "--mysqld", program("mariadb")],
    )
    assert run.row["time_page_reads_us"] > 0.02 * run.row["mean_us"]


def test_performance_schema_shows_the_same_lock(tmp_path):
    mtbench(
        THRASHING,
        "--profile locks --lock-source performance-schema --out",
        tmp_path,
        "--mysqld",
        program("mysql"),
    )
    assert "LOCK_open" in [lock["name"] for lock in locks_in(tmp_path)[:4]]


@contextmanager
def commits_delayed(server, microseconds):
    """Gives the delay, which only MySQL can be told to make."""
    if server.flavor != "mysql":
        yield None
        return
    server.sql(f"SET GLOBAL binlog_group_commit_sync_delay = {microseconds}")
    try:
        yield microseconds
    finally:
        server.sql("SET GLOBAL binlog_group_commit_sync_delay = DEFAULT")


@pytest.mark.parametrize(
    "source", [pytest.param("ebpf", marks=pytest.mark.timing), "performance-schema"]
)
def test_a_locked_table_shows_as_a_metadata_lock(request, server, source, tmp_path):
    """One insert waits for the lock, and then for its commit; by then the time is up."""
    if source == "ebpf":
        request.getfixturevalue("ebpf_permitted")
    on(server, "--mode create --tables 1")
    flags = "--mode access --op insert --threads 1 --time 1 --warmup 0 --allow-set-global "
    flags += f"--profile locks --lock-source {source} --out"
    blocked = (
        "SELECT COUNT(*) FROM information_schema.processlist WHERE state LIKE '%metadata lock'"
    )
    with commits_delayed(server, 500_000) as delay_us:
        with pymysql.connect(unix_socket=str(server.socket), user="root") as holder:
            holder.query("LOCK TABLES mtbench_0.mt_0 WRITE")
            running = on(server, flags, tmp_path, run=start)
            wait_until(lambda: server.value(blocked))
            blocked_since = time.monotonic()
            time.sleep(1.5)
            held_us = (time.monotonic() - blocked_since) * 1e6
        run = running.finish()
    assert locks_in(tmp_path)[0]["kind"] == "metadata-lock"
    if source == "ebpf":
        assert run.row["time_locks_us"] == pytest.approx(held_us, rel=0.15)
        assert not delay_us or run.row["time_syncs_us"] == pytest.approx(delay_us, rel=0.15)
        assert "(metadata-lock), chiefly while opening the table" in run.out


@pytest.mark.sanitized
def test_a_remote_server_needs_leave_and_gets_its_instruments_back(mysql, tmp_path):
    instruments = "SELECT name, enabled, timed FROM performance_schema.setup_instruments"
    before = mysql.sql(instruments)
    with as_if_remote(mysql) as remote:
        create = ["--mode", "create", "--tables", "40", "--out", tmp_path, "--profile"]
        assert "not a process on this machine" in on(remote, create, "cpu", status=3).err
        assert "--allow-set-global" in on(remote, create, "locks", status=3).err
        assert mysql.schemas() == set()
        row = on(remote, create, "locks --allow-set-global").row
    assert any(lock["name"].startswith("dict_") for lock in locks_in(tmp_path))
    assert "bytes_per_table" not in row
    assert mysql.sql(instruments) == before
