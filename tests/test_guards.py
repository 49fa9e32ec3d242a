"""What must not be harmed on a server that others use too."""

import re
import signal
import subprocess
import threading
from contextlib import suppress

import pymysql
import pytest

from binary import on, start
from proxy import Proxy, error_packet
from servers import Server, catalog_of, wait_until

SLOW_CREATE = "--mode create --tables 50k --tables-per-schema 10k --threads 1"
WRITING = "SELECT, INSERT, UPDATE, CREATE, DROP"


def plant_programs(server, schema):
    server.sql(
        f"CREATE PROCEDURE {schema}.p() DO 1",
        f"CREATE EVENT {schema}.e ON SCHEDULE EVERY 1 YEAR DISABLE DO DO 1",
    )


def count_programs(server):
    return sum(
        server.value(
            f"SELECT COUNT(*) FROM information_schema.{kind}s WHERE {kind}_name IN ('p','e')"
        )
        for kind in ("routine", "event")
    )


@pytest.fixture(scope="module")
def second_server():
    with Server("mariadb") as server:
        yield server


@pytest.mark.sanitized
@pytest.mark.parametrize("flags", ["growth,ping,access", "ping,create --benchmark_repetitions=2"])
def test_no_list_of_modes_drops_a_catalog_that_was_there(mariadb, flags):
    mariadb.add_user(f"{WRITING} ON `mtbench%`.*")
    on(mariadb, "-uu --mode growth --rows 5")
    plant_programs(mariadb, "mtbench_0")
    assert (
        "was there before"
        in on(mariadb, "-uu --force --tables 1 --time 20ms --mode", flags, status=3).err
    )
    assert mariadb.value("SELECT COUNT(*) FROM mtbench_0.mt_0") == 5
    assert count_programs(mariadb) == 2


def test_the_grant_that_applies_is_the_one_that_counts(server):
    on(server, "--mode create --tables 6 --tables-per-schema 2")
    plant_programs(server, "mtbench_1")
    server.add_user("ALL ON `mtb%`.*", "SELECT, DROP ON mtbench_1.*")
    refusal = on(server, "-uu --mode drop --force", status=3).err
    assert server.tables() == catalog_of(6, 2)
    server.sql(*re.findall(r"GRANT .*;", refusal))
    on(server, "-uu --mode drop")
    assert server.schemas() == {"mtbench_1"}
    assert count_programs(server) == 2


@pytest.mark.sanitized
@pytest.mark.parametrize("hidden", ["EXECUTE", "EVENT"])
def test_drop_asks_the_server_what_the_account_can_see(server, hidden):
    """Here SHOW GRANTS misleads, as it does when a grant for another host applies."""
    on(server, "--mode create --tables 2")
    for schema in ("mtbench", "mtbench_0"):
        plant_programs(server, schema)
        server.sql(
            f"DROP EVENT {schema}.e" if hidden == "EXECUTE" else f"DROP PROCEDURE {schema}.p"
        )
    visible = "EVENT" if hidden == "EXECUTE" else "EXECUTE"
    server.add_user(f"SELECT, DROP, {visible} ON `mtbench%`.*")
    everything = "SELECT 'GRANT ALL PRIVILEGES ON *.* TO u'"
    with Proxy(server, lambda sql: sql == "SHOW GRANTS" and everything) as proxy:
        assert "kept 1 schema" in on(proxy, "-uu --mode drop --drop-by schema").err
    assert server.tables() == set()
    assert count_programs(server) == 2


def test_nothing_is_done_on_a_server_that_took_over_the_address(mariadb, second_server):
    """The strangers there have the session ids that the run had on its own server."""
    on(mariadb, "--mode create --tables 1")
    ended = []

    def sleep(connection):
        with suppress(pymysql.Error):
            connection.query("SELECT SLEEP(60)")
        ended.append(connection)

    def connect():
        return pymysql.connect(unix_socket=str(second_server.socket), user="root")

    newest = mariadb.value("SELECT CONNECTION_ID()")
    while (session := connect()).thread_id() < newest:
        session.close()
    while mariadb.value("SELECT CONNECTION_ID()") < session.thread_id():
        pass
    strangers = [connect() for _ in range(12)]
    for stranger in strangers:
        threading.Thread(target=sleep, args=[stranger], daemon=True).start()
    second_server.sql("SET GLOBAL innodb_file_per_table=0")

    def take_over(sql):
        if sql.startswith("CREATE TABLE other_0.mt_0 "):
            proxy.server = second_server
            admin = mariadb.value("SELECT IS_USED_LOCK('mtbench:other')")
            mariadb.sql(f"KILL {admin}")
            return error_packet(1053)
        return None

    with Proxy(mariadb, take_over) as proxy:
        flags = "--mode create --prefix other --layout system --allow-set-global"
        error = on(proxy, flags, status=1).err
    mariadb.sql("SET GLOBAL innodb_file_per_table=1")
    assert second_server.status("Com_kill") == 0
    assert ended == []
    assert second_server.value("SELECT @@innodb_file_per_table") == 0
    assert "no longer leads to the server" in error
    second_server.restart()


def test_reconnecting_workers_drop_nothing_on_another_server(mariadb, second_server):
    second_server.reset()
    for each in (mariadb, second_server):
        on(each, "--mode create --tables 5")

    def take_over(sql):
        if sql.startswith("DROP TABLE mtbench_0"):
            proxy.server = second_server

    with Proxy(mariadb, take_over) as proxy:
        run = on(proxy, "--mode drop --reconnect --threads 1", status=1)
    assert "no longer leads to the server" in run.err
    assert second_server.tables() == catalog_of(5)


def test_a_sweep_drops_nothing_on_another_server(mariadb, second_server):
    second_server.reset()
    on(second_server, "--mode create --tables 2")

    def take_over(sql):
        if sql.startswith("CREATE TABLE mtbench_0"):
            proxy.server = second_server

    with Proxy(mariadb, take_over) as proxy:
        run = on(proxy, "--mode create --tables 2 --threads 1,2", status=1)
    assert "no longer leads to the server" in run.err
    assert second_server.tables() == catalog_of(2)


@pytest.mark.parametrize("change", ["restart", "a clock that was set back"])
def test_only_a_restart_makes_a_server_another(second_server, change):
    second_server.reset()
    wait_until(lambda: second_server.status("Uptime") > 3)

    has_changed = []

    def break_off(sql):
        if has_changed and change != "restart":  # MySQL then draws another clock sequence.
            return sql.replace("UUID()", "'00000000-0000-0000-zzzz-0'")
        if not sql.startswith("CREATE TABLE mtbench_0"):
            return None
        has_changed.append(True)
        if change == "restart":
            second_server.restart()
        else:
            admin = second_server.value("SELECT IS_USED_LOCK('mtbench:mtbench')")
            second_server.sql(f"KILL {admin}")
        return error_packet(1053)

    with Proxy(second_server, break_off) as proxy:
        run = on(proxy, "--mode create --layout system --allow-set-global --threads 1", status=1)
    assert ("no longer leads" in run.err) == (change == "restart")
    assert second_server.value("SELECT @@innodb_file_per_table") == 1


def test_two_runs_do_not_change_one_global(mariadb):
    first = on(mariadb, SLOW_CREATE, "--layout system --allow-set-global", run=start)
    try:
        wait_until(mariadb.tables)
        second = "--mode create --tables 5 --prefix other --layout file --allow-set-global"
        assert "another mtbench is changing" in on(mariadb, second, status=3).err
    finally:
        first.process.terminate()
        first.finish(143)
    assert mariadb.value("SELECT @@innodb_file_per_table") == 1
    assert "other" not in mariadb.schemas()


def test_closed_standard_streams_reach_no_connection(mariadb):
    before = mariadb.status("Aborted_clients")
    closed = ["bash", "-c", 'exec "$@" <&- >&- 2>&-', "-"]
    row = on(
        mariadb, "--mode access --tables 3 --time 1200ms --warmup 0 --rate 50", wrapper=closed
    ).row
    assert not row.get("error_occurred")
    assert mariadb.status("Aborted_clients") == before
    on(mariadb, "--mode ping --time 1ms --benchmark_format=json", wrapper=closed, status=1)


def test_an_interrupted_run_says_what_remains_and_its_command_removes_that(mariadb):
    mariadb.add_user("ALL ON *.*")
    mariadb.sql("ALTER USER u IDENTIFIED BY 'hunter2'")
    running = on(mariadb, SLOW_CREATE, "-uu -phunter2 --prefix mtbench_x", run=start)
    wait_until(lambda: "mtbench_x_0" in mariadb.schemas())
    running.process.send_signal(signal.SIGINT)
    error = running.finish(130).err
    assert f"catalog 'mtbench_x' remains on {mariadb.socket}. Run the same command" in error
    assert "hunter2" not in error
    (command,) = re.findall(r"(?m)^  (.* --mode drop .*)$", error)
    subprocess.run(command, shell=True, input=b"hunter2\n", check=True, start_new_session=True)
    assert mariadb.schemas() == set()
