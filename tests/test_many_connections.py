"""--connections: few threads, each with many connections."""

import os
import resource
import time
import zlib

import pymysql
import pytest

from binary import mtbench, on, start
from proxy import Proxy
from servers import FLAVORS, Server, any_flavor, wait_until

PING = "--mode ping --warmup 0 --threads 2"


def delay_pings(seconds):
    return lambda sql: time.sleep(seconds()) if sql == "DO 1" else None


def test_each_connection_works_on_few_threads_and_a_signal_ends_all(server):
    before = server.status("Com_do")
    running = on(server, PING, "--connections 60 --time 1m", run=start)
    wait_until(lambda: server.status("Com_do") > before + 1000)
    threads = len(os.listdir(f"/proc/{running.process.pid}/task"))
    assert server.status("Threads_connected") > 60
    running.process.terminate()
    row = running.finish(143).row
    assert threads < 6
    assert server.status("Com_do") - before == row["iterations"]


def test_connections_wait_side_by_side(server):
    with Proxy(server, delay_pings(lambda: 0.1)) as proxy:
        run = on(proxy, PING, "--connections 40 --time 1s")
    assert run.row["p50_us"] > 99_000
    in_flight = run.row["items_per_second"] * run.row["mean_us"] / 1e6
    assert 30 < in_flight <= 40.4
    assert run.row["client_wait_share"] < 0.1


@pytest.mark.timing
def test_a_stall_shows_in_the_tail_at_a_fixed_rate(mariadb):
    first = []

    def stall():
        first.append(time.monotonic())
        return max(0, first[0] + 1 - time.monotonic())

    with Proxy(mariadb, delay_pings(stall)) as proxy:
        row = on(proxy, PING, "--connections 4 --time 2s --rate 400").row
    assert row["p95_us"] > 0.8e6 > row["service_p99_us"]
    assert row["iterations"] + row["unsent"] == 800


@pytest.mark.parametrize("how", ["", "--prepared"])
def test_a_large_reply_is_read_whole(server, tmp_path, how):
    (tmp_path / "large.sql").write_text("SELECT REPEAT('x', 500000) UNION ALL SELECT 'y';")
    flags = "--mode traffic --tables 1 --time 100ms --warmup 0 --threads 1 --connections 4"
    run = on(server, flags, how, "--workload", tmp_path / "large.sql")
    assert run.rows[0]["rows_returned_per_op"] == 2


@pytest.mark.parametrize("connections", [4, 1001])
@pytest.mark.parametrize("connector", FLAVORS)
def test_statements_as_long_as_a_buffer_arrive_whole_and_once(disk, connector, connections):
    sizes = [size - less for size in (1024, 8192, 16384) for less in range(10)] + [100_000]
    start_of, end_of = "INSERT INTO seen (crc) VALUES (CRC32('", "'))"
    texts = ["x" * (size - len(start_of + end_of)) for size in sizes]
    (disk / "long.sql").write_text("".join(f"{start_of}{text}{end_of};\n" for text in texts))
    (disk / "app.sql").write_text("CREATE TABLE seen (crc INT UNSIGNED)")
    flags = f"--mode traffic --tenants 1 --time 200ms --warmup 0 --connections {connections}"
    files = ["--tenant", disk / "app.sql", "--workload", disk / "long.sql", "--tenant-rows", "0"]
    with Server(any_flavor(), "--max-connections=1100") as server:
        row = on(server, flags, files, "--threads 1 --rate 100", connector=connector).rows[0]
        seen = dict(server.sql("SELECT crc, COUNT(*) FROM mtbench_0.seen GROUP BY crc"))
    assert seen == {zlib.crc32(text.encode()): row["iterations"] for text in texts}


def test_a_kernel_without_io_uring_gives_the_same_counts(mariadb, tmp_path):
    refusing = ["strace", "-f", "-o", tmp_path / "calls", "-e", "inject=io_uring_setup:error=EPERM"]
    before = mariadb.status("Com_do")
    row = on(mariadb, PING, "--connections 8 --time 200ms", wrapper=refusing).row
    assert mariadb.status("Com_do") - before == row["iterations"] > 8
    assert "epoll_" in (tmp_path / "calls").read_text()


@pytest.mark.sanitized
def test_access_counts_what_all_connections_did(mariadb):
    flags = "--mode access --op insert --tables 1 --time 100ms --warmup 0 --connections 9 --batch 3"
    row = on(mariadb, flags).row
    assert mariadb.value("SELECT COUNT(*) FROM mtbench_0.mt_0") == row["iterations"]
    assert row["cache_hits_per_op"] + row["cache_misses_per_op"] == pytest.approx(1, abs=0.1)


@pytest.mark.sanitized
def test_a_server_that_does_not_answer_ends_the_run(mariadb):
    with Proxy(mariadb, delay_pings(lambda: 20)) as proxy:
        run = on(proxy, PING, "--connections 6 --timeout 1", status=1)
    assert "--timeout" in run.err


def with_descriptors(soft, hard):
    return lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))


def test_the_descriptor_limit_is_raised_or_named(mariadb):
    flags = [PING, "--connections 100 --time 10ms"]
    assert on(mariadb, *flags, preexec_fn=with_descriptors(64, 256)).row["iterations"] >= 100
    assert "ulimit" in on(mariadb, *flags, preexec_fn=with_descriptors(64, 64), status=3).err


def test_a_sandbox_makes_room_and_another_server_is_asked(mariadb):
    flags = [PING, "--connections 300 --time 10ms"]
    assert "max_connections" in on(mariadb, *flags, status=3).err
    assert mtbench(*flags, "--durability off").row["iterations"] >= 300


def test_connections_that_are_on_their_way_out_are_waited_for(mariadb):
    free = mariadb.value("SELECT @@max_connections") - mariadb.status("Threads_connected")
    leaving = [pymysql.connect(unix_socket=str(mariadb.socket), user="root") for _ in range(50)]
    running = on(mariadb, PING, f"--connections {free - 10} --time 10ms", run=start)
    for connection in leaving:
        time.sleep(0.03)
        connection.close()
    assert running.finish(0).row["iterations"] >= free - 10
