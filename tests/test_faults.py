import os
import random
import signal
import time

import pytest

from binary import on, start
from proxy import Proxy, as_if_remote, error_packet
from servers import FLAVORS, Server, catalog_of, wait_until
from tenants import describe, example, objects, tenants

LONG_CREATE = (
    "--mode create --tables 50k --tables-per-schema 10k --layout system --allow-set-global"
)


def creating(server, flags=""):
    running = on(server, LONG_CREATE, flags, run=start)
    wait_until(lambda: len(server.tables()) > 8)
    return running


def assert_partial(server, run):
    assert run.row["error_occurred"]
    assert run.row["real_time"] > 0
    # Each of the four workers may have had a statement in flight.
    assert 0 <= len(server.tables()) - run.row["iterations"] <= 4
    assert server.value("SELECT @@innodb_file_per_table") == 1
    on(server, "--mode drop")
    assert server.schemas() == set()


@pytest.mark.sanitized
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_exact_partial_results(server, ending):
    running = creating(server)
    running.process.send_signal(ending)
    run = running.finish(128 + ending)
    assert f"interrupted by {ending.name}" in run.err
    assert run.row["iterations"] == len(server.tables())
    assert_partial(server, run)


@pytest.mark.sanitized
def test_killed_connections(server):
    running = creating(server)
    sessions = server.sql(
        "SELECT id FROM information_schema.processlist "
        "WHERE user='root' AND id<>CONNECTION_ID() ORDER BY id"
    )
    server.sql(
        *(f"KILL {session}" for (session,) in sessions[:2])
    )  # The lock's holder, and a worker.
    run = running.finish(1)
    assert "killed" in run.err or "interrupted" in run.err
    assert run.row["errors"] == 1
    assert_partial(server, run)


def test_a_frozen_server(server):
    running = creating(server, "--timeout 2")
    server.process.send_signal(signal.SIGSTOP)
    try:
        run = running.finish(1)
    finally:
        server.process.send_signal(signal.SIGCONT)
    assert "no answer within --timeout" in run.err
    assert run.row["errors_2013"] >= 1
    if server.flavor == "mariadb":
        assert "SET GLOBAL innodb_file_per_table=1;" in run.err
        on(server, "--mode ping --time 1ms --warmup 0")
    assert_partial(server, run)


@pytest.mark.parametrize("meanwhile", ["nothing", "another value", "a restart", "a forgery"])
def test_the_next_run_puts_back_what_a_killed_one_changed(mariadb, meanwhile):
    def value():
        return mariadb.value("SELECT @@innodb_file_per_table")

    running = creating(mariadb)
    running.process.kill()
    running.finish(None)
    view = "mtbench_mtbench_undo.innodb_file_per_table"
    record = mariadb.value(f"SELECT record FROM {view}").split(";")
    assert (value(), record[2]) == (0, "innodb_file_per_table,1,0")
    definer = "root@localhost"
    if meanwhile == "another value":
        record[2] = "innodb_file_per_table,1,2"
    elif meanwhile == "a restart":
        record[1] = str(int(record[1]) - 5)
    elif meanwhile == "a forgery":
        mariadb.add_user(r"ALL ON `mtbench\_%`.*")
        definer = "u"
    mariadb.sql(f"ALTER DEFINER={definer} VIEW {view} AS SELECT '{';'.join(record)}' record")
    try:
        on(mariadb, "--mode drop --dry-run")
        assert value() == 0
        on(mariadb, "--mode drop")
        assert value() == (meanwhile == "nothing")
        assert bool(mariadb.schemas()) == (meanwhile == "a forgery")
    finally:
        mariadb.sql("SET GLOBAL innodb_file_per_table=1")


def test_a_killed_runs_instruments_go_off_again_but_not_a_live_ones(mysql, tmp_path):
    instruments = "SELECT name, enabled, timed FROM performance_schema.setup_instruments"
    before = mysql.sql(instruments)
    flags = "--mode ping --time 1m --rate 10 --profile locks --lock-source performance-schema"
    running = on(mysql, flags, "--allow-set-global --out", tmp_path, run=start)
    wait_until(lambda: mysql.sql(instruments) != before)
    on(mysql, "--mode ping --time 1ms --warmup 0")
    assert mysql.sql(instruments) != before
    running.process.kill()
    running.finish(None)
    assert "a killed run had left" in on(mysql, "--mode drop --prefix other").err
    assert mysql.sql(instruments) == before
    assert mysql.schemas() == set()


def test_a_killed_server(server):
    running = creating(server)
    server.kill()
    try:
        run = running.finish(1)
    finally:
        server.start()
    assert "the server stopped" in run.err
    assert_partial(server, run)


@pytest.mark.sanitized
@pytest.mark.parametrize(
    ("code", "errors", "cause"),
    [(1213, 4, "kept failing"), (1142, 1, "lacks a privilege"), (1021, 1, "disk is full")],
)
def test_a_server_that_rejects_every_statement(server, code, errors, cause):
    with Proxy(
        server, lambda sql: sql.startswith("CREATE TABLE mtbench_") and error_packet(code)
    ) as proxy:
        run = on(proxy, "--mode create --tables 5 --threads 1", status=1)
    assert cause in run.err
    assert (run.row["iterations"], run.row["items_per_second"], run.row[f"errors_{code}"]) == (
        0,
        0,
        errors,
    )
    assert run.row["real_time"] > 0


@pytest.mark.sanitized
@pytest.mark.parametrize("batch", [1, 4])
def test_a_transient_error_is_retried_and_counted(server, batch):
    faults = [error_packet(1205)] * 2
    before = server.status("Com_do")
    with Proxy(server, lambda sql: sql.startswith("DO 1") and faults and faults.pop()) as proxy:
        row = on(proxy, f"--mode ping --time 300ms --warmup 0 --threads 1 --batch {batch}").row
    assert (row["errors_1205"], row["retries"]) == (2, 2)
    assert row["iterations"] == server.status("Com_do") - before


def test_a_schema_folder_that_a_crash_orphaned_does_not_block_the_resume(mysql):
    for name in ("mtbench", "mtbench_0"):
        (mysql.folder / "data" / name).mkdir()
    on(mysql, "--mode create --tables 2")
    assert mysql.tables() == catalog_of(2)


def test_a_disk_that_really_fills(small_disk):
    disk = small_disk("size=400m")
    with Server("mariadb", parent=disk) as server:
        with as_if_remote(server) as remote:
            (disk / "ballast").write_bytes(bytes(240 << 20))
            assert (
                "disk is full" in on(remote, "--mode create --tables 5k --timeout 20", status=1).err
            )
        (disk / "ballast").unlink()
        on(server, "--mode drop")
        assert server.schemas() == set()


@pytest.mark.parametrize("flavor", FLAVORS)
def test_soak(flavor):
    """Kills mtbench or its server at random moments. MTBENCH_SOAK_KILLS makes it longer.

    Built-in tables take turns with a tenant that has foreign keys, views, triggers and rows.
    """
    rng = random.Random(1)
    layout = "general" if flavor == "mysql" else "file"
    create = f"--mode create --layout {layout}"
    helpdesk = ["--tenant", example("install"), "--tenant-rows", "5"]
    strangers = {
        "TABLE {}.mine (i INT) SELECT 7 i": "SELECT i FROM {}.mine",
        "VIEW {}.seen AS SELECT 7": "SELECT * FROM {}.seen",
        "FUNCTION {}.f() RETURNS INT DETERMINISTIC RETURN 7": "SELECT {}.f()",
    }

    hits = []

    def plant(schemas):
        server.sql(*(f"CREATE {what.format(schema)}" for schema, what in zip(schemas, strangers)))
        return [check.format(schema) for schema, check in zip(schemas, strangers.values())]

    def interrupt_then_finish(*flags, within):
        def changes():
            counters = server.sql(
                "SHOW GLOBAL STATUS WHERE variable_name "
                "RLIKE '^Com_(create|drop|alter|show_tables)'"
            )
            return sum(int(count) for _, count in counters)

        moment = changes() + rng.randrange(1, within)
        running = on(server, *flags, run=start)
        while running.process.poll() is None and changes() < moment:
            time.sleep(rng.random() / 500)
        if rng.random() < 0.5:
            running.process.kill()
        else:
            server.kill()
            server.start()
        hits.append(running.finish(None).status != 0)
        return on(server, *flags, status=None)

    def build_tables():
        last = interrupt_then_finish(create, "--tables 60 --tables-per-schema 10", within=80)
        assert last.status == 0, last.err
        assert server.tables() == catalog_of(60, 10)

    def build_tenants():
        last = interrupt_then_finish(create, helpdesk, "--tenants 6", within=110)
        assert last.status == 0, last.err
        assert server.schemas() == {*look_alikes, "mtbench", *tenants(6)}
        for tenant in tenants(6):
            assert describe(server, tenant) == undisturbed

    with Server(flavor) as server:
        look_alikes = ["mtbench_01", "mtbench_0_old", "mtbenchx1"]
        server.sql(*(f"CREATE DATABASE {name}" for name in look_alikes))
        outside = plant(look_alikes)
        on(server, create, helpdesk, "--tenants 1")
        undisturbed = describe(server, "mtbench_0")
        on(server, "--mode drop")
        for turn in range(int(os.environ.get("MTBENCH_SOAK_KILLS", "4")) // 2):
            (build_tenants if turn % 2 else build_tables)()
            inhabited = [f"mtbench_{n}" for n in rng.sample(range(6), 3)]
            inside = plant(inhabited)
            by, statements = rng.choice([("table", 80), ("schema", 30)])
            last = interrupt_then_finish("--mode drop --drop-by", by, within=statements)
            # If the first run got to its end, only the strangers' schemas are left.
            assert last.status == 0 or "no manifest" in last.err, last.err
            assert server.tables() == server.tablespaces() == set()
            assert server.schemas() == {*look_alikes, *inhabited}
            assert [objects(server, name) for name in inhabited] == [{"mine"}, {"seen"}, {"f"}]
            assert [server.value(check) for check in outside + inside] == [7] * 6
            server.sql(*(f"DROP DATABASE {name}" for name in inhabited))
    print(f"{sum(hits)} of {len(hits)} kills ended a run")
    assert any(hits)
