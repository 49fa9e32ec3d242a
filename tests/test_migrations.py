"""Migrations that are interrupted, that later tenants get, and that pt-osc makes."""

import os
import shutil
import signal

import pytest

from binary import on, start
from servers import wait_until
from tenants import inside, objects, row_counts, script, tenants

TABLES = [
    "CREATE TABLE author (id INT PRIMARY KEY, name VARCHAR(20) NOT NULL, fee INT NOT NULL);",
    """CREATE TABLE book (id INT AUTO_INCREMENT PRIMARY KEY, author INT NOT NULL,
       CONSTRAINT wrote FOREIGN KEY (author) REFERENCES author (id));""",
    "CREATE TABLE visit (at INT);",
    "CREATE TRIGGER paid BEFORE INSERT ON author FOR EACH ROW SET NEW.fee = 1;",
]
OBJECTS = {"author", "book", "visit", "paid"}
WAITING = """SELECT id FROM information_schema.processlist
             WHERE state IN ('User lock', 'Waiting for table metadata lock')"""


@pytest.fixture
def library(tmp_path):
    (tmp_path / "library.sql").write_text("\n".join(TABLES))
    return ["--tenant", tmp_path / "library.sql", "--tenant-rows", "3"]


def schemas_with(server, column):
    listing = f"""SELECT table_schema FROM information_schema.columns
                  WHERE column_name = '{column}' AND table_schema RLIKE '^mtbench_[0-9]'"""
    return sorted(schema for (schema,) in server.sql(listing))


@pytest.mark.sanitized
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_script_goes_on_where_it_was_ended(server, ending, library, tmp_path):
    migration = script(
        tmp_path,
        "SET @raise = (SELECT 10 * MAX(fee) FROM author), @none = NULL;",
        "UPDATE author SET fee = fee * 2;",
        "ALTER TABLE author ADD COLUMN born DATE;",
        "DO GET_LOCK(DATABASE(), 60);",
        "UPDATE author SET fee = fee + IFNULL(@none, @raise);",
    )
    on(server, "--mode create --tenants 3", library)
    flags = ["--mode", "alter", "--threads", "1", "--migration", migration]
    with inside(server, "mysql") as sql:
        sql("DO GET_LOCK('mtbench_1', 0)")
        running = on(server, flags, run=start)
        wait_until(lambda: server.sql(WAITING))
        running.process.send_signal(ending)
        assert "cannot resume" not in running.finish(None).err
    assert schemas_with(server, "born") == tenants(2)

    wait_until(lambda: not server.sql(WAITING))
    run = on(server, flags)
    assert (run.row["iterations"], run.row["migrated_before"]) == (2, 1)
    for schema in tenants(3):
        assert server.sql(f"SELECT DISTINCT fee FROM {schema}.author") == [(12,)]


def test_a_script_whose_temporary_table_is_lost_does_not_go_on(mariadb, library, tmp_path):
    migration = script(
        tmp_path,
        "CREATE TEMPORARY TABLE rich SELECT id FROM author;",
        "DO GET_LOCK(DATABASE(), 60);",
        "DELETE FROM book WHERE author IN (SELECT id FROM rich);",
    )
    flags = ["--mode alter --tenants 1", library, "--migration", migration]
    with inside(mariadb, "mysql") as sql:
        sql("DO GET_LOCK('mtbench_0', 0)")
        running = on(mariadb, *flags, run=start)
        wait_until(lambda: mariadb.sql(WAITING))
        running.process.kill()
        running.finish(None)
    assert "migration of mtbench_0 cannot go on" in on(mariadb, *flags, status=3).err
    assert "is given up" in on(mariadb, "--mode access --time 1ms").err


def test_a_clause_goes_on_too_and_any_other_mode_finishes_it(server):
    on(server, "--mode create --tables 6 --tables-per-schema 2")
    flags = ["--mode", "alter", "--threads", "1", "--alter-sql"]
    indexes = """SELECT COUNT(*) FROM information_schema.statistics
                 WHERE table_schema RLIKE '^mtbench_[0-9]' AND column_name = '{}'"""
    for column, afterwards in [
        ("c", [*flags, "ADD INDEX (c)"]),
        ("pad", "--mode access --time 1ms"),
    ]:
        with inside(server, "mtbench_1") as sql:
            sql("LOCK TABLES mt_3 READ")
            running = on(server, [*flags, f"ADD INDEX ({column})"], run=start)
            wait_until(lambda: server.sql(WAITING))
            running.process.kill()
            running.finish(None)
        on(server, afterwards)
        assert server.value(indexes.format(column)) == 6


@pytest.mark.sanitized
def test_later_tenants_get_all_changes_and_rows_that_fit(server, library, tmp_path):
    migration = script(
        tmp_path,
        "ALTER TABLE author DROP COLUMN name, ADD COLUMN email VARCHAR(40) NOT NULL DEFAULT '';",
        "UPDATE author SET email = CONCAT('to ', id);",
        "ALTER TABLE author ALTER COLUMN email DROP DEFAULT, ADD UNIQUE (email);",
        "CREATE TABLE prize (id INT PRIMARY KEY);",
    )
    on(server, "--mode alter --tenants 2", library, "--migration", migration)
    on(server, "--mode alter --alter-sql", ["ADD COLUMN seen INT"])
    on(server, "--mode create --tenants 3")
    run = on(server, "--mode access --op insert --tenants 4 --time 200ms --warmup 0")
    assert run.row["errors"] == 0
    assert schemas_with(server, "email") == tenants(4)
    assert len(schemas_with(server, "seen")) == 4 * 3
    counts = [row_counts(server, schema) for schema in tenants(4)]
    assert all(each["author"] > 3 and "prize" in each for each in counts)
    assert sum(sum(each.values()) for each in counts) == 4 * 9 + run.row["iterations"]
    on(server, "--mode drop")
    assert server.schemas() == set()


def test_a_built_in_table_takes_inserts_without_a_column(mariadb):
    on(mariadb, "--mode alter --tables 2 --alter-sql", ["DROP COLUMN pad"])
    run = on(mariadb, "--mode access --op insert --time 50ms --warmup 0")
    assert sum(row_counts(mariadb, "mtbench_0").values()) == run.row["iterations"] > 0


def test_a_migration_that_the_rows_do_not_allow_is_given_up(mariadb, library, tmp_path):
    migration = script(tmp_path, "ALTER TABLE author ADD UNIQUE (fee);")
    for _ in range(2):
        on(mariadb, "--mode alter --tenants 2", library, "--migration", migration, status=1)
    assert "is given up" in on(mariadb, "--mode access --time 1ms").err
    assert "is given up" not in on(mariadb, "--mode access --time 1ms").err


def test_pt_osc_changes_the_tables_under_traffic(server, library, tmp_path):
    changes = ["author ADD c INT", "visit ADD c INT", "book ADD ä INT", "book ADD d INT NOT NULL"]
    migration = script(tmp_path, *(f"ALTER TABLE {change};" for change in changes))
    flags = "--mode traffic --tenants 2 --time 100ms --warmup 0 --rate 100 --meanwhile migrate"
    before = server.status("Com_rename_table")
    run = on(
        server, flags, "--alter-tool pt-osc --allow-set-global", library, "--migration", migration
    )
    assert server.status("Com_rename_table") - before == run.phase("migrate")["online_changes"] == 2
    assert run.phase("migrate")["plain_changes"] == 6
    assert len(schemas_with(server, "c")) == 4
    assert objects(server, "mtbench_1") == OBJECTS
    assert row_counts(server, "mtbench_1") == {"author": 3, "book": 3, "visit": 3}
    assert server.value("SELECT @@log_bin_trust_function_creators") == 0


@pytest.mark.parametrize("stage", ["after_copy_rows", "before_swap_tables", "after_swap_tables"])
def test_the_next_run_clears_away_what_a_killed_pt_osc_left(server, stage, library, tmp_path):
    (tmp_path / "kill.pl").write_text(
        "package pt_online_schema_change_plugin; sub new { bless {}, shift }\n"
        f"sub {stage} {{ kill 9, getppid(); sleep 60 }} 1;\n"
    )
    tool = tmp_path / "pt-online-schema-change"
    tool.write_text(f'#!/bin/sh\nexec {shutil.which(tool.name)} "$@" --plugin {tmp_path}/kill.pl\n')
    tool.chmod(0o755)
    flags = ["--mode alter --tenants 1 --alter-tool pt-osc --allow-set-global", library]
    flags += ["--migration", script(tmp_path, "ALTER TABLE author ADD c INT;")]
    on(server, *flags, env={"PATH": f"{tmp_path}:{os.environ['PATH']}"}, status=-signal.SIGKILL)
    assert objects(server, "mtbench_0") > OBJECTS

    assert on(server, *flags).row["online_changes"] == (stage != "after_swap_tables")
    assert objects(server, "mtbench_0") == OBJECTS
    assert schemas_with(server, "c") == ["mtbench_0"]
    assert row_counts(server, "mtbench_0") == {"author": 3, "book": 3, "visit": 3}
    parent = "SELECT referenced_table_name FROM information_schema.key_column_usage"
    assert server.sql(f"{parent} WHERE referenced_table_schema = 'mtbench_0'") == [("author",)]
    on(server, "--mode drop")
    assert server.schemas() == set()


def test_a_missing_pt_osc_is_named(mariadb):
    run = on(mariadb, "--mode alter --alter-tool pt-osc", env={"PATH": "/nowhere"}, status=3)
    assert "percona-toolkit" in run.err
    assert mariadb.schemas() == set()
