"""--mode reset."""

import re

from binary import mtbench, on
from tenants import SHOP, rows, script

METHODS = ("recreate", "truncate", "delete")
COUNTERS = ("Com_drop_db", "Com_truncate", "Com_delete")


def test_each_way_is_really_taken_and_the_catalog_keeps_its_rows(server):
    on(server, "--mode create --tenants 1 --tenant-rows 3 --tenant", SHOP)
    before = rows(server, "mtbench_0")
    counted = [server.status(name) for name in COUNTERS]
    run = on(server, "--mode reset --time 1ms")
    drops, truncates, deletes = (server.status(n) - was for n, was in zip(COUNTERS, counted))

    # Three timed rounds, after a first one. Each way begins with a new schema, and the last goes.
    assert [run.phase(method)["iterations"] for method in METHODS] == [3, 3, 3]
    assert (drops, truncates) == (4 + 3 + 1, 4 * 25)
    assert deletes >= 4 * 25
    assert all(row["rows_per_test"] >= 60 and not row.get("error_occurred") for row in run.rows)
    assert rows(server, "mtbench_0") == before
    assert server.schemas() == {"mtbench", "mtbench_0"}


def test_the_winner_is_the_fastest_of_all_layouts_and_levels():
    run = mtbench(
        "--mode reset --tables 5 --shape fk --time 1ms --layout file,system --durability full,off"
    )
    assert len(run.rows) == 12
    best = max(run.rows, key=lambda row: row["items_per_second"])["name"]
    winner = re.search(r"Winner +(\w+) (layout:\w+) (durability:\w+)", run.out)
    assert set(winner.groups()) < set(best.split("/"))


def test_the_general_layout_is_measured_in_a_general_tablespace(mysql):
    mysql.sql("TRUNCATE performance_schema.events_statements_summary_by_digest")
    on(mysql, "--mode reset,drop --tables 2 --layout general --time 1ms")
    made = mysql.sql(
        "SELECT query_sample_text FROM performance_schema.events_statements_summary_by_digest "
        "WHERE query_sample_text LIKE 'CREATE TABLE mtbench\\_mtbench\\_draft.%'"
    )
    assert made
    assert all("TABLESPACE=mtbench_0" in sql for (sql,) in made)
    assert mysql.tablespaces() == set()


def test_a_way_that_leaves_rows_behind_cannot_win(mariadb, tmp_path):
    tenant = script(
        tmp_path,
        "CREATE TABLE plan (id INT PRIMARY KEY);",
        "CREATE TABLE audit (id INT AUTO_INCREMENT PRIMARY KEY, plan INT);",
        "INSERT INTO plan VALUES (77);",
        "CREATE TRIGGER noted AFTER INSERT ON plan FOR EACH ROW "
        "INSERT INTO audit (plan) VALUES (NEW.id);",
    )
    run = on(mariadb, "--mode reset --tenants 1 --time 1ms --tenant", tenant)
    assert [bool(run.phase(m).get("error_occurred")) for m in METHODS] == [False, True, True]
    assert "has 2 rows in place of 1" in run.out
    assert re.search(r"Winner +recreate", run.out)


def test_a_way_that_the_server_rejects_or_that_keeps_history_does_not_end_the_run(
    mariadb, tmp_path
):
    tenant = script(
        tmp_path,
        "CREATE TABLE v (id INT PRIMARY KEY, born TIMESTAMP(6) AS ROW START,",
        "  gone TIMESTAMP(6) AS ROW END, PERIOD FOR SYSTEM_TIME (born, gone))",
        "  WITH SYSTEM VERSIONING;",
        "INSERT INTO v (id) VALUES (77);",
    )
    run = on(mariadb, "--mode reset --tenants 1 --time 1ms --tenant", tenant)
    assert [bool(run.phase(m).get("error_occurred")) for m in METHODS] == [False, True, True]
    assert "do not support TRUNCATE" in run.phase("truncate")["error_message"]
    assert "rows of history in place of 0" in run.phase("delete")["error_message"]
