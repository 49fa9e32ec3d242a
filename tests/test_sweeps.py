"""Runs of several cases on real servers. tests/unit/planning_test.cc has the decisions."""

import os

import pytest

from binary import mtbench, on
from servers import FLAVORS, catalog_of, program

TWICE = "--benchmark_repetitions=2"


def columns_called(server, name):
    return server.value(
        f"SELECT COUNT(*) FROM information_schema.columns WHERE column_name='{name}' "
        "AND table_schema LIKE 'mtbench%'"
    )


@pytest.mark.sanitized
def test_drop_measures_what_growth_left(mariadb):
    assert on(mariadb, "--mode growth,drop --rows 5").rows[1]["iterations"] == 1
    assert mariadb.schemas() == set()


@pytest.mark.sanitized
def test_a_users_change_is_made_on_fresh_tables_in_each_repetition(mariadb):
    run = on(mariadb, "--mode alter --tables 3", TWICE, "--alter-sql", ["ADD mine INT"])
    assert [row["iterations"] for row in run.rows] == [3, 3]
    assert columns_called(mariadb, "mine") == 3


def test_on_a_catalog_that_was_there_only_a_change_that_can_repeat_is_repeated(server):
    on(server, "--mode create --tables 3")
    error = on(server, "--mode alter", TWICE, "--alter-sql", ["ADD mine INT"], status=3).err
    assert "does not take the change twice" in error
    assert columns_called(server, "mine") == 0
    again = on(server, "--mode alter --alter-sql FORCE", TWICE)
    assert len(again.rows) == 2
    assert "not rebuilt between cases" in again.err
    records = [table for (table,) in server.sql("SHOW TABLES FROM mtbench")]
    assert records == ["manifest", "mtbench_documents", "mtbench_logins"]


@pytest.mark.parametrize("flags", ["create,recovery,drop", "create,alter"])
def test_a_later_mode_that_cannot_run_is_refused_before_the_first_table(mariadb, flags):
    mariadb.add_user("SELECT, INSERT, UPDATE, CREATE, DROP, EXECUTE, EVENT ON `mtbench%`.*")
    before = mariadb.status("Com_create_db")
    assert on(mariadb, "-uu --tables 3 --mode", flags, status=3).document is None
    assert mariadb.status("Com_create_db") == before


def test_every_row_of_a_list_for_cache_has_a_name_of_its_own(mariadb):
    rows = on(mariadb, "--mode cache --tables 9 --active 5,9 --time 5ms").rows
    assert len({row["name"] for row in rows}) == len(rows) == 3


def test_a_partitioned_table_keeps_its_partitions(server, tmp_path):
    (tmp_path / "t.sql").write_text("""CREATE TABLE t (i INT) ENGINE=InnoDB PARTITION BY LIST (i)
        (PARTITION a VALUES IN (1) ENGINE = InnoDB, PARTITION b VALUES IN (2) ENGINE = InnoDB)""")
    on(server, "--mode create --tables 2 --ddl", tmp_path / "t.sql")
    listing = "SELECT COUNT(*) FROM information_schema.partitions WHERE table_schema='mtbench_0'"
    assert server.value(listing) == 4
    assert server.tables() == catalog_of(2)


class Logged:
    """A run in temporary sandboxes whose servers all log their statements to one file."""

    def __init__(self, disk, *flags):
        log = f"--server-option general_log=1 --server-option general_log_file={disk}/log"
        self.run = mtbench("--durability off --sandbox-parent", disk, log, *flags)
        assert [entry.name for entry in disk.iterdir()] == ["log"]
        self.starts = (disk / "log").read_text(errors="replace").split("started with:")[1:]

    def count(self, text):
        return [start.count(text) for start in self.starts]


@pytest.mark.sanitized
def test_a_sweep_over_settings_builds_once_and_restarts_for_each_case(disk):
    logged = Logged(disk, "--mode access --tables 5 --time 5ms --vary-option max_connections=30,40")
    assert logged.count("CREATE TABLE mtbench_0.mt_4 ") == [1, 0, 0]
    assert logged.count("INSERT INTO mtbench_0") == [5, 0, 0]
    assert logged.run.context[logged.run.rows[1]["name"] + " max_connections"] == "40"
    assert logged.run.context["max_connections"] == "30"


@pytest.mark.parametrize("flavor", FLAVORS)
def test_cases_that_change_the_tables_each_get_a_copy_of_one_build(flavor, disk):
    """The change would fail on tables that had it already."""
    flags = ["--mode", "alter", "--tables", "5", "--alter-sql", "ADD mine INT", TWICE]
    logged = Logged(disk, flags, "--mysqld", program(flavor))
    assert logged.count("CREATE TABLE mtbench_0.mt_4 ") == [1, 0, 0]
    assert logged.count("ADD mine INT") == [1, 5, 5]  # The first is the trial.


def test_a_setting_that_shapes_tables_gets_tables_of_its_own(disk):
    flags = "--mode access --tables 1 --time 5ms --vary-option innodb_default_row_format="
    assert Logged(disk, flags + "compact,dynamic").count("CREATE TABLE mtbench_0.mt_0 ") == [1, 1]


def test_a_disk_with_no_room_for_a_copy_gets_the_catalog_rebuilt(small_disk):
    flags = ["--mode", "alter", "--tables", "5", "--alter-sql", "ADD mine INT", TWICE]
    run = mtbench(flags, "--sandbox-parent", small_disk("size=400m"))
    assert [row["iterations"] for row in run.rows] == [5, 5]
    assert run.err.count("Starting a sandbox") == 2


def test_a_kept_catalog_gets_no_word_on_a_layout_that_nobody_chooses(small_disk):
    disk = small_disk("size=600m")
    flags = ["--tables", "1500", "--durability", "relaxed", "--sandbox", disk]
    assert "layout:file" in mtbench("--mode create", flags).row["name"]
    with (disk / "ballast").open("w") as ballast:
        free = os.statvfs(disk)
        os.posix_fallocate(ballast.fileno(), 0, free.f_bavail * free.f_frsize - (150 << 20))
    for more in ("", "--dry-run"):
        run = mtbench("--mode access --active 5 --time 5ms", flags, more)
        assert "layout:file" in run.out
        assert "A file per table" not in run.out + run.err


def test_a_change_is_tried_on_each_shape_before_any_is_built(mariadb):
    run = on(mariadb, "--mode alter --tables 2 --shape sbtest,int --alter-sql", ["DROP pad"])
    assert "shape:int" not in run.row["name"]
    assert "pad" in run.context["skipped 001"]
