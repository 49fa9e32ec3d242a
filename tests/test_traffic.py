"""--mode traffic, checked against the rows that it leaves on the server."""

import itertools
import json
import time

import pytest

from binary import mtbench, on, start
from proxy import Proxy, error_packet
from reports import chart_of
from servers import query, wait_until
from tenants import SHOP, describe, example, names_line, script, tenants

pytestmark = pytest.mark.sanitized

BRIEF = "--mode traffic --time 200ms --warmup 0"
BANK = ["--tenant", example("bank"), "--tenants", "2"]
TRANSFERS = [*BANK, "--workload", example("bank-workload")]
STORE = """
CREATE TABLE item (id INT PRIMARY KEY, n INT NOT NULL DEFAULT 0);
CREATE TABLE log (note VARCHAR(200));
CREATE TABLE job (id INT AUTO_INCREMENT PRIMARY KEY);
SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO';
INSERT INTO job VALUES (0), (7000), (7001);
DELIMITER ;;
CREATE TRIGGER no_debt BEFORE UPDATE ON item FOR EACH ROW
  IF NEW.n < 0 THEN SIGNAL SQLSTATE '45000' SET MYSQL_ERRNO = 30001; END IF;;
CREATE PROCEDURE abroad() SET time_zone = '+05:00';;
CREATE PROCEDURE conflict(n INT)
  IF n = 0 THEN SIGNAL SQLSTATE '40001' SET MYSQL_ERRNO = 1213; END IF;;
CREATE PROCEDURE in_steps() BEGIN
  INSERT INTO log VALUES ('in_steps'); CALL conflict(FLOOR(RAND() * 2));
END;;
CREATE PROCEDURE at_once() BEGIN
  START TRANSACTION; INSERT INTO log VALUES ('at_once'); CALL conflict(FLOOR(RAND() * 2)); COMMIT;
END;;
"""


@pytest.fixture
def in_store(server, tmp_path):
    """Gives a function that runs a workload's lines in one tenant."""
    tenant = tmp_path / "store.sql"
    tenant.write_text(STORE)

    def run(flags, *lines, status=0):
        store = ["--tenants", "1", "--tenant", tenant, "--workload", script(tmp_path, *lines)]
        return on(server, BRIEF, flags, store, status=status)

    return run


def total(server, aggregate, table):
    return sum(server.value(f"SELECT {aggregate} FROM {tenant}.{table}") for tenant in tenants(2))


def runs_of(run, name):
    """In all cases, timed or not."""
    rows = [row for row in run.rows if row["name"].split("/")[1] == name]
    return sum(row["iterations"] + row["untimed_iterations"] for row in rows)


def assert_books_are_right(server, run):
    for tenant in tenants(2):
        booked = f"""SELECT IFNULL(SUM(cents * ((payee = id) - (payer = id))), 0)
                     FROM {tenant}.transfer"""
        assert server.sql(f"SELECT id FROM {tenant}.account WHERE balance <> ({booked})") == []
    for name in ("transfer", "visit"):
        assert total(server, "COUNT(*)", name) == runs_of(run, name) > 0


@pytest.mark.parametrize("how", ["--threads 8", "--connections 8 --threads 2 --prepared"])
def test_transfers_that_deadlock_leave_the_books_right(server, how):
    run = on(server, "--mode traffic --time 1s --warmup 100ms", TRANSFERS, how)
    assert_books_are_right(server, run)
    whole, transfer, visit = run.rows
    assert whole["errors_1213"] == whole["retries"] == transfer["retries"] > 0
    assert whole["iterations"] == transfer["iterations"] + visit["iterations"]
    five_sigma = 5 * (0.75 * 0.25 / whole["iterations"]) ** 0.5
    assert transfer["iterations"] / whole["iterations"] == pytest.approx(0.75, abs=five_sigma)
    assert (transfer["rows_returned_per_op"], transfer["rows_changed_per_op"]) == (0, 3)
    assert (visit["rows_returned_per_op"], visit["rows_changed_per_op"]) == (3, 1)
    assert server.status("Prepared_stmt_count") == 0


def test_a_lock_timeout_undoes_the_whole_transaction_and_repeats_nothing_committed(mariadb):
    count = itertools.count(1)

    def time_out(sql):
        is_last = "balance + " in sql or sql.startswith("INSERT INTO visit")
        return error_packet(1205) if is_last and next(count) % 3 == 0 else None

    with Proxy(mariadb, time_out) as proxy:
        run = on(proxy, BRIEF, TRANSFERS, "--threads 1")
    assert_books_are_right(mariadb, run)
    assert run.rows[0]["errors_1205"] > 0
    assert run.phase("visit")["rows_returned_per_op"] == 3


def test_unique_values_stay_so_through_lists_repetitions_and_later_runs(mariadb):
    sweep = "--time 50ms --rate 300,600 --connections 1,3 --benchmark_repetitions=2"
    runs = [on(mariadb, "--mode traffic --warmup 0", TRANSFERS, sweep) for _ in range(2)]
    assert total(mariadb, "COUNT(*)", "visit") == sum(runs_of(run, "visit") for run in runs)
    assert {row["rejected"] for run in runs for row in run.rows} == {0}
    assert len({row["name"] for row in runs[0].rows}) == 4 * 3


def test_only_the_active_tenants_get_traffic(mariadb):
    run = on(mariadb, BRIEF, TRANSFERS, "--active 1")
    assert mariadb.value("SELECT COUNT(*) FROM mtbench_0.visit") == runs_of(run, "visit") > 0
    assert mariadb.value("SELECT COUNT(*) FROM mtbench_1.visit") == 0


def test_reach_connect_logs_in_for_each_transaction_and_keeps_the_counters(server, tmp_path):
    visits = script(tmp_path, "INSERT INTO visit VALUES ({unique}, '', CONNECTION_ID());")
    first = server.value("SELECT UUID_SHORT()")
    run = on(server, BRIEF, BANK, "--reach connect --connections 3 --threads 1 --workload", visits)
    # Calls for each login would in the end make the server look restarted.
    assert server.value("SELECT UUID_SHORT()") - first < 10
    assert total(server, "COUNT(DISTINCT session)", "visit") == runs_of(run, "main") > 3
    opened = run.rows[0]["cache_hits_per_op"] + run.rows[0]["cache_misses_per_op"]
    assert opened >= 1 if server.flavor == "mysql" else opened == pytest.approx(1, abs=0.2)


def test_reach_connect_uses_the_tenants_account(disk):
    mtbench(BRIEF, TRANSFERS, "--reach connect --tenant-accounts --durability off --sandbox", disk)
    keeper = start("--mode ping --rate 1 --time 1m --durability off --sandbox", disk)
    wait_until(lambda: "Warming" in (line := keeper.process.stderr.readline()) or not line)
    who = [query(disk / "mysql.sock", f"SELECT DISTINCT who FROM {t}.visit") for t in tenants(2)]
    keeper.process.terminate()
    keeper.finish(143)
    assert who == [[(f"{tenant}@localhost",)] for tenant in tenants(2)]


def test_prepared_statements_are_kept_within_their_bound(server, tmp_path):
    reads = script(
        tmp_path, *(f"SELECT {i} FROM account WHERE id = {{key:account}};" for i in "12")
    )
    for kept, prepares in ((1, 2), (4, 0)):
        before = server.status("Com_stmt_execute")
        flags = f"--threads 1 --prepared --prepared-cache {kept} --workload"
        row = on(server, BRIEF, BANK, flags, reads).rows[0]
        assert row["prepares_per_op"] == pytest.approx(prepares, abs=4 / row["iterations"])
        assert row["rows_returned_per_op"] == 2
        assert server.status("Com_stmt_execute") - before >= 2 * row["iterations"]


def test_the_default_mix_finds_rows_by_keys_of_every_kind(server):
    for how in ("", "--prepared"):
        run = on(server, BRIEF, "--tenants 2 --tenant-rows 4 --tenant", example("awkward"), how)
        assert run.phase("select")["rows_returned_per_op"] == 1
        assert run.phase("update")["iterations"] > 0


def test_the_default_for_built_in_tables_is_one_point_select(mariadb):
    seen = []
    with Proxy(mariadb, seen.append) as proxy:
        run = on(proxy, BRIEF, "--tables 4 --tables-per-schema 2 --threads 1")
    selects = [sql for sql in seen if sql.startswith("SELECT * FROM mtbench_")]
    assert len(selects) == 1 + run.rows[0]["iterations"]
    assert len(set(selects)) == 4
    assert run.phase("select")["rows_returned_per_op"] == 1


def test_the_shops_workload_runs_clean(server):
    workload = SHOP.with_name("shop-workload.sql")
    flags = "--mode traffic --time 1s --warmup 0 --tenants 1 --tenant-rows 10"
    run = on(server, flags, "--tenant", SHOP, "--workload", workload)
    assert len(run.rows) == 7
    assert run.rows[0]["rejected"] == 0
    assert run.phase("product")["rows_returned_per_op"] > 2


def test_runs_that_find_nothing_or_are_rejected_are_told_apart(mariadb, tmp_path):
    workload = script(
        tmp_path,
        "-- name: vain",
        "SELECT * FROM account WHERE id = {int:1:9};",
        "-- name: clash",
        "INSERT INTO visit (ref) VALUES ({int:1:3});",
        "-- name: rare, weight: 0.000000000001",
        "DO 1;",
    )
    run = on(mariadb, BRIEF, BANK, "--workload", workload)
    assert "vain never found a row at line 2" in run.err
    assert run.phase("clash")["iterations"] == total(mariadb, "COUNT(*)", "visit") == 6
    whole = run.rows[0]
    assert run.phase("clash")["rejected"] == whole["errors_1062"] > 0
    failed = whole["errors_1062"] / (whole["errors_1062"] + whole["iterations"])
    assert whole["failed_share"] == pytest.approx(failed)
    assert whole["empty_share"] == run.phase("vain")["empty_share"] == 1
    assert "empty_share" not in run.phase("clash")
    assert "100% of the statements that look for rows" in run.out
    assert run.phase("rare")["iterations"] == 0
    assert "error_occurred" not in run.phase("rare")


def test_rows_or_keys_that_the_warmup_used_up_are_noticed(mariadb, tmp_path):
    flags = ["--mode traffic --time 50ms --warmup 500ms --threads 1", BANK, "--active 1 --workload"]
    clash = script(tmp_path, "INSERT INTO visit (ref) VALUES (1);")
    assert "no transaction succeeded" in on(mariadb, *flags, clash, status=1).err
    assert "never found a row" in on(mariadb, *flags, script(tmp_path, "DELETE FROM visit;")).err


def test_a_call_is_retried_only_if_it_can_have_committed_nothing(server, in_store):
    calls = [f"-- name: {name}\nCALL {name}();" for name in ("in_steps", "at_once")]
    run = in_store("--threads 1", *calls)
    logged = dict(server.sql("SELECT note, COUNT(*) FROM mtbench_0.log GROUP BY note"))
    in_steps, at_once = run.phase("in_steps"), run.phase("at_once")
    assert in_steps["retries"] == 0 < in_steps["abandoned"]
    assert logged["in_steps"] == runs_of(run, "in_steps") + in_steps["abandoned"]
    assert at_once["abandoned"] == 0 < at_once["retries"]
    assert logged["at_once"] == runs_of(run, "at_once") + 1  # It commits when it is tried, too.
    assert not any("rows_changed_per_op" in row for row in run.rows)


def test_each_transaction_starts_with_the_same_session(server, in_store):
    isolation = "@@tx_isolation" if server.flavor == "mariadb" else "@@transaction_isolation"
    session = f"CONCAT_WS(' ', @@time_zone, {isolation}, @v, IS_USED_LOCK('l'))"
    changes = [
        "SET SESSION TRANSACTION ISOLATION LEVEL SERIALIZABLE;",
        "SELECT 1 INTO @v;",
        "CALL abroad();",
        "DO GET_LOCK('l', 0);",
    ]
    run = in_store(
        "--threads 1 --prepared",
        *(f"-- name: change{i}\n{sql}" for i, sql in enumerate(changes)),
        f"-- name: note\nINSERT INTO log VALUES ({session});",
        "-- name: read\nSELECT * FROM item WHERE id = {key:item};",
    )
    notes = server.sql("SELECT DISTINCT note FROM mtbench_0.log WHERE note LIKE '%-%'")
    assert notes == [("SYSTEM REPEATABLE-READ",)]
    assert "session_resets" not in run.phase("read")
    assert run.phase("change2")["session_resets"] == run.phase("change2")["iterations"] > 0
    opened = run.rows[0]["cache_hits_per_op"] + run.rows[0]["cache_misses_per_op"]
    assert opened > 0.2  # A third of the transactions open a table.
    assert "prepared again" in run.out


def test_a_setting_that_all_transactions_begin_with_needs_no_reset(in_store):
    opening = "SET sql_mode = 'ANSI';"
    run = in_store(
        "--threads 1",
        f"-- name: a\n{opening} DO 0;",
        f"-- name: b\n{opening} SET time_zone = '+01:00';",
    )
    assert "session_resets" not in run.phase("a")
    assert run.phase("b")["session_resets"] > 0


def test_dynamic_sql_that_gives_a_result_is_a_lookup(in_store):
    run = in_store(
        "--threads 1",
        "-- name: seek\nPREPARE s FROM 'SELECT * FROM item WHERE id < 0'; EXECUTE s;",
        "-- name: other\nPREPARE s FROM 'DO 0'; EXECUTE s;",
    )
    assert run.phase("seek")["empty_share"] == 1
    assert "empty_share" not in run.phase("other")


@pytest.mark.timing
def test_a_reset_of_the_session_is_in_no_latency(mariadb, tmp_path):
    def delay(sql):
        if sql.startswith("SET autocommit=1"):
            time.sleep(0.05)

    with Proxy(mariadb, delay) as proxy:
        run = on(proxy, BRIEF, "--tables 1 --threads 1 --workload", script(tmp_path, "SET @a=1;"))
    assert run.rows[0]["p50_us"] < 50_000 < run.rows[0]["real_time"]


def test_an_own_error_number_rejects_and_a_lock_not_waited_for_is_retried(in_store):
    run = in_store(
        "--threads 2 --time 500ms",
        "-- name: spend, weight: 10\nUPDATE item SET n = {int:-1:0} WHERE id = {key:item};",
        "-- name: hold\nBEGIN; SELECT * FROM job FOR UPDATE NOWAIT; DO SLEEP(0.02); COMMIT;",
    )
    assert run.phase("spend")["rejected"] == run.rows[0]["errors_30001"] > 0
    assert run.phase("hold")["rejected"] == 0 < run.phase("hold")["retries"]
    assert "a lock that was not granted" in run.out


def test_the_next_run_has_the_rows_that_a_workload_deleted(server, in_store):
    def contents():
        tables = ("item", "log", "job")
        return [sorted(server.sql(f"SELECT * FROM mtbench_0.{table}")) for table in tables]

    read = "SELECT * FROM item WHERE id = {key:item};"
    in_store("--tenant-rows 5", read)
    before = contents()
    run = in_store("--threads 1", "DELETE FROM job WHERE id > 2;", "DELETE FROM item;", read)
    assert run.rows[0]["empty_share"] > 0.6
    assert contents()[0] == []
    assert in_store("", read).rows[0]["empty_share"] == 0
    assert contents() == before


def test_a_failing_trigger_keeps_its_table_out_of_the_default_mix(server, tmp_path):
    """On MariaDB such a trigger fails from its second run on."""
    body = """FOR EACH ROW REPLACE INTO top (id, n)
              SELECT NEW.id, MIN(area.id) AS n FROM area HAVING n IS NOT NULL;"""
    tenant = script(
        tmp_path,
        "SET sql_mode = 'ONLY_FULL_GROUP_BY'; CREATE TABLE area (id INT PRIMARY KEY);",
        *(f"CREATE TABLE {t} (id INT PRIMARY KEY, n INT);" for t in ("top", "new", "old")),
        f"CREATE TRIGGER a AFTER INSERT ON new {body}",
        f"CREATE TRIGGER b AFTER UPDATE ON old {body}",
    )
    run = on(server, BRIEF, "--tenants 1 --tenant-rows 5 --tenant", tenant)
    assert run.rows[0]["errors"] == 0 < run.phase("update")["iterations"]
    assert ("new: a trigger fails with error 1140" in run.err) == (server.flavor == "mariadb")


def test_all_mistakes_are_reported_in_one_run(mariadb, tmp_path):
    on(mariadb, "--mode create", BANK)
    for lines in (
        ["DO {key:acount};", "DO {key:vist};", "DO " + ", ".join(["{text:65535}"] * 65) + ";"],
        ["INSERT INTO account VALUES (11, 0);", "INSERT INTO visit (ref) VALUES (NULL);"],
    ):
        error = on(mariadb, BRIEF, "--workload", script(tmp_path, *lines), status=3).err
        assert all(names_line(error, 1 + i) for i in range(len(lines))), error


def test_no_value_of_a_failed_statement_is_shown(server, tmp_path):
    table = "CREATE TABLE t (mail VARCHAR(20) PRIMARY KEY, n INT); SET sql_mode = 'TRADITIONAL';"
    for rows, name in (("('secret', 1), ('secret', 2)", "PRIMARY'"), ("('a', 'secret')", "at row")):
        tenant = script(tmp_path, table, f"INSERT INTO t VALUES {rows};")
        run = on(server, "--mode create --tenants 1 --tenant", tenant, status=None)
        assert "secret" not in run.out + run.err + json.dumps(run.document)
        assert run.status == 0 or name in run.err


@pytest.mark.parametrize(
    "mistake",
    [
        "SELECT no_such_column FROM account;",
        "SELECT * FROM account WHERE id = {key:acount};",
        "INSERT INTO account VALUES (11, 0);",
    ],
)
def test_a_mistake_is_reported_with_its_line_and_changes_no_row(mariadb, tmp_path, mistake):
    on(mariadb, "--mode create", BANK)
    before = describe(mariadb, "mtbench_0")
    workload = script(tmp_path, "UPDATE account SET balance = 1;", mistake)
    assert names_line(on(mariadb, BRIEF, "--workload", workload, status=3).err, 2)
    assert describe(mariadb, "mtbench_0") == before


def test_a_mistake_is_found_before_the_tenants_are_built(mariadb, tmp_path):
    workload = script(tmp_path, "DO 1;", "SELECT * FROM acount;")
    assert names_line(on(mariadb, BRIEF, BANK, "--workload", workload, status=3).err, 2)
    assert mariadb.schemas() == set()


def test_meanwhile_each_activity_has_its_row_and_its_effect(server, tmp_path):
    migration = script(tmp_path, "ALTER TABLE account ADD COLUMN opened DATE;")
    run = on(
        server,
        "--mode traffic --time 300ms --warmup 0 --prepared --meanwhile signup,migrate,scrape",
        [*TRANSFERS, "--migration", migration, "--out", tmp_path / "out"],
    )
    assert_books_are_right(server, run)
    assert server.schemas() == {"mtbench", *tenants(2)}
    assert total(server, "COUNT(*) - COUNT(opened)", "account") == 6
    assert run.phase("migrate")["iterations"] == 2
    assert run.phase("signup")["iterations"] > 0 < run.phase("scrape")["iterations"]
    assert run.rows[0]["alone_p99_us"] > 0 < run.rows[0]["during_p99_us"]
    assert "Meanwhile" in run.out
    series = map(json.loads, (tmp_path / "out/series.jsonl").read_text().splitlines())
    marks = {
        (line["name"].split("/")[1] == "alone", "meanwhile_migrate" in line) for line in series
    }
    assert marks == {(True, False), (False, True)}
    assert "<!-- during migrate -->" in chart_of(tmp_path / "out", "Traffic during other")[1]


def test_traffic_lasts_as_long_as_the_migration_and_feels_its_locks(mariadb, tmp_path):
    slow = "BEGIN; UPDATE account SET balance = balance; DO SLEEP(0.4); COMMIT;"
    flags = "--rate 100 --arrivals even --connections 4 --meanwhile migrate --migration"
    run = on(mariadb, BRIEF, TRANSFERS, flags, script(tmp_path, slow))
    row = run.rows[0]
    assert row["iterations"] + row["unsent"] >= 80
    assert row["during_p99_us"] > 250_000 > row["alone_p50_us"]
    assert not any("sync" in key for key in row)  # They would include the migration's.
