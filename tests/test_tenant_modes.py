"""Every mode takes a tenant."""

from contextlib import suppress

import pymysql
import pytest

from binary import mtbench, on, start
from proxy import Proxy
from servers import ROOT, query, wait_until
from tenants import as_the_client_makes, describe, example, names_line, script, tenants

pytestmark = pytest.mark.sanitized

# Two tables with a foreign key between them, a view, a trigger and a few rows.
CLINIC = example("phpmyadmin")
TWO_CLINICS = ["--tenant", CLINIC, "--tenants", "2"]


def assert_all_measured(run):
    assert run.rows
    assert [row["name"] for row in run.rows if row.get("error_occurred")] == []
    assert all(row["iterations"] > 0 for row in run.rows)


def test_the_modes_that_read_leave_the_tenants_as_they_were(server):
    on(server, "--mode create --tenant-rows 5", TWO_CLINICS)
    before = describe(server, "mtbench_1")
    for mode in ("access --time 50ms", "cache --time 20ms", "metadata --time 5ms"):
        assert_all_measured(on(server, "--mode", mode))
    assert describe(server, "mtbench_1") == before


def test_a_mode_builds_the_tenants_that_it_needs(mariadb):
    expected = as_the_client_makes(mariadb, CLINIC)
    assert_all_measured(on(mariadb, "--mode metadata --time 5ms", TWO_CLINICS))
    assert describe(mariadb, "mtbench_1") == expected


def test_lifecycle_goes_through_every_table_and_leaves_nothing(server):
    run = on(server, "--mode lifecycle", TWO_CLINICS)
    phases = ["create", "insert", "select", "drop"]
    assert [run.phase(name)["iterations"] for name in phases] == [4] * 4
    assert server.schemas() == set()


def test_fsync_counts_a_tenants_syncs_and_leaves_nothing(mariadb):
    row = on(mariadb, "--mode fsync", TWO_CLINICS).phase("create")
    assert row["iterations"] == 4
    assert row["syncs_per_op"] >= 1
    assert mariadb.schemas() == set()


@pytest.mark.parametrize("by", ["table", "schema"])
def test_drop_gets_past_a_cycle_of_foreign_keys(server, tmp_path, by):
    file = script(
        tmp_path,
        "CREATE TABLE hen (id INT PRIMARY KEY, egg_id INT);",
        "CREATE TABLE egg (id INT PRIMARY KEY, FOREIGN KEY (id) REFERENCES hen (id));",
        "ALTER TABLE hen ADD FOREIGN KEY (egg_id) REFERENCES egg (id);",
    )
    run = on(server, f"--mode drop --drop-by {by} --tenants 2 --tenant-rows 3 --tenant", file)
    assert run.row["iterations"] == 4
    assert server.schemas() == set()


def test_the_built_in_changes_reach_every_table_and_no_view(mariadb):
    on(mariadb, "--mode create", TWO_CLINICS)
    for change, aspect in (("add-column", "columns"), ("add-index", "indexes")):
        assert on(mariadb, "--mode alter --alter", change).row["iterations"] == 4
        for tenant in tenants(2):
            changed = [
                row[0] for row in describe(mariadb, tenant)[aspect] if "mtbench_added" in row
            ]
            assert changed == ["pet", "visit"]


def test_a_migration_runs_once_in_each_tenant_and_drop_knows_its_tables(server, tmp_path):
    migration = script(
        tmp_path,
        "CREATE TABLE vet (id INT PRIMARY KEY);",
        "ALTER TABLE visit ADD COLUMN vet_id INT;",
        "ALTER TABLE visit ADD CONSTRAINT seen_by FOREIGN KEY (vet_id) REFERENCES vet (id);",
        "CREATE INDEX by_name ON pet (name);",
        "UPDATE visit SET fee = fee + 1;",
    )
    expected = as_the_client_makes(server, CLINIC, migration)
    on(server, "--mode create", TWO_CLINICS)
    assert_all_measured(on(server, "--mode alter --migration", migration))
    assert [describe(server, tenant) for tenant in tenants(2)] == [expected] * 2
    on(server, "--mode drop")
    assert server.schemas() == set()


def test_a_migration_that_the_server_rejects_changes_no_tenant(mariadb, tmp_path):
    migration = script(
        tmp_path,
        "ALTER TABLE pet ADD COLUMN born DATE;",
        "CREATE INDEX by_weight ON pet (no_such_column);",
    )
    on(mariadb, "--mode create", TWO_CLINICS)
    before = describe(mariadb, "mtbench_0")
    assert names_line(on(mariadb, "--mode alter --migration", migration, status=3).err, 2)
    assert [describe(mariadb, tenant) for tenant in tenants(2)] == [before] * 2
    assert mariadb.schemas() == {"mtbench", *tenants(2)}


def test_drop_knows_what_a_migration_left_when_it_failed_midway(mariadb, tmp_path):
    migration = script(
        tmp_path,
        "CREATE TABLE swap (i INT PRIMARY KEY);",
        "INSERT INTO swap SELECT 1 FROM pet WHERE (SELECT COUNT(*) FROM pet) > 20;",
        "DROP TABLE swap;",
    )
    on(mariadb, "--mode alter --tenant-rows 30 --migration", migration, TWO_CLINICS, status=1)
    on(mariadb, "--mode drop")
    assert mariadb.schemas() == set()


def test_a_script_as_text_runs_on_fresh_tenants_in_each_repetition(mariadb):
    index = ["--alter-sql", "CREATE INDEX by_name ON pet (name)", "--benchmark_repetitions=2"]
    run = on(mariadb, "--mode alter", index, TWO_CLINICS)
    assert [row["iterations"] for row in run.rows] == [2, 2]
    assert "by_name" in str(describe(mariadb, "mtbench_1")["indexes"])


def test_recovery_finds_the_tenants_after_a_crash():
    run = mtbench("--mode recovery --tenant-rows 5", TWO_CLINICS)
    assert_all_measured(run)
    assert run.phase("crash")["verified_tables"] >= 4
    assert run.phase("crash")["verified_rows"] > 0


def test_accounts_come_and_go_with_their_tenants(disk):
    def accounts():
        """Each with the schema of its grant. None while the sandbox is starting."""
        with suppress(pymysql.OperationalError):
            return query(
                disk / "mysql.sock",
                r"""SELECT user, host, REPLACE(db, '\\', '') FROM mysql.user
                    LEFT JOIN mysql.db USING (user, host) WHERE user LIKE 'mtbench%' ORDER BY 1""",
            )

    # Access leaves time for a look before the drop, and ping for one after it.
    flags = "--mode access,drop,ping --time 2s --warmup 0 --rate 20 --tenant-accounts --sandbox"
    running = start(flags, disk, TWO_CLINICS)
    try:
        wait_until(lambda: accounts() == [(name, "localhost", name) for name in tenants(2)], 30)
        wait_until(lambda: accounts() == [], 30)
    finally:
        running.process.terminate()
        running.finish(143)


def test_accounts_are_refused_on_a_server_of_ones_own(mariadb):
    run = on(mariadb, "--mode create --tenant-accounts --force", TWO_CLINICS, status=3)
    assert "sandbox" in run.err
    assert mariadb.schemas() == set()
    assert mariadb.sql("SELECT user FROM mysql.user WHERE user LIKE 'mtbench%'") == []


def test_mariadb_finds_a_tenants_routines_without_reading_all_others(mariadb):
    sent = []
    with Proxy(mariadb, sent.append) as proxy:
        on(proxy, "--mode create,drop --tenants 1 --tenant", ROOT / "bench/tenants/notes.sql")
    lookups = {sql for sql in sent if "information_schema.routines" in sql}
    assert lookups
    for sql in lookups:
        ((_, scans),) = mariadb.sql(sql, "SHOW SESSION STATUS LIKE 'Handler_read_first'")
        assert scans == "0", sql
