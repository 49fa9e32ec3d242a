"""Generated rows are valid, and an insert that counts adds one."""

from collections import Counter

import pytest

from binary import on
from tenants import SHOP, example, orphans, row_counts, rows, script, tenants

pytestmark = pytest.mark.sanitized

AWKWARD = example("awkward")


def test_every_table_of_the_shop_is_filled(mysql):
    on(mysql, "--mode create --tenants 1 --tenant-rows 40 --tenant", SHOP)
    counts = row_counts(mysql, "mtbench_0")
    assert len(counts) == 25
    assert {table: count for table, count in counts.items() if count < 40} == {}
    assert orphans(mysql, "mtbench_0") == {}
    assert mysql.value("SELECT symbol FROM mtbench_0.currency WHERE code = 'EUR'") == "€"
    assert mysql.value("SELECT COUNT(DISTINCT customer_id) FROM mtbench_0.orders") > 1


def test_awkward_tables_are_filled_as_far_as_they_go_and_the_others_are_named(server):
    run = on(server, "--mode create --tenants 1 --tenant-rows 300 --tenant", AWKWARD)
    short = {table: n for table, n in row_counts(server, "mtbench_0").items() if n < 300}
    assert set(short) == {"tiny_key", "three_at_most", "sealed"}
    assert [table for table in short if table not in run.err] == []
    assert "closed for stocktaking" in run.err
    assert short["tiny_key"] >= 127
    assert (short["three_at_most"], short["sealed"]) == (3, 0)
    assert orphans(server, "mtbench_0") == {}


def test_a_child_of_a_table_that_cannot_be_filled_gets_no_orphans(mariadb, tmp_path):
    file = script(
        tmp_path,
        "CREATE TABLE impossible (id INT PRIMARY KEY, CHECK (id <> id));",
        "CREATE TABLE dependent (id INT NOT NULL, FOREIGN KEY (id) REFERENCES impossible (id));",
        "CREATE TABLE unrelated (id INT PRIMARY KEY);",
    )
    run = on(mariadb, "--mode create --tenants 1 --tenant-rows 5 --tenant", file)
    assert row_counts(mariadb, "mtbench_0") == {"impossible": 0, "dependent": 0, "unrelated": 5}
    assert "impossible" in run.err
    assert "dependent" in run.err


def test_generated_rows_join_the_files_own(mariadb):
    on(mariadb, "--mode create --tenants 1 --tenant-rows 20 --tenant", example("dump"))
    assert min(row_counts(mariadb, "mtbench_0").values()) >= 20
    assert mariadb.value("SELECT name FROM mtbench_0.band WHERE id = 7") == "Die Möwen"
    assert orphans(mariadb, "mtbench_0") == {}


def test_new_tenants_get_the_same_rows_and_the_number_can_be_raised(mariadb):
    on(mariadb, "--mode create --tenants 1 --tenant-rows 5 --tenant", example("phpmyadmin"))
    on(mariadb, "--mode create --tenants 2")
    before = rows(mariadb, "mtbench_0")
    assert rows(mariadb, "mtbench_1") == before

    on(mariadb, "--mode create --tenant-rows 30")
    for tenant in tenants(2):
        for table, now in rows(mariadb, tenant).items():
            assert len(now) >= 30
            assert set(now) > set(before[table])
        assert orphans(mariadb, tenant) == {}


def test_a_larger_load_fits_in_after_inserts(mariadb, tmp_path):
    file = script(
        tmp_path,
        "CREATE TABLE tag (id SERIAL, code CHAR(8) NOT NULL UNIQUE) AUTO_INCREMENT=5000;",
        "CREATE TABLE label (tag BIGINT UNSIGNED NOT NULL, FOREIGN KEY (tag) REFERENCES tag (id));",
    )
    insert = "--mode access --op insert --time 100ms --warmup 0"
    on(mariadb, insert, "--tenants 1 --tenant-rows 5 --tenant", file)
    assert on(mariadb, insert, "--tenant-rows 500").row["errors"] == 0
    assert mariadb.value("SELECT COUNT(*) FROM mtbench_0.tag WHERE id <= 500") == 500


def test_triggers_formulas_and_periods_leave_no_table_short(server, tmp_path):
    file = script(
        tmp_path,
        "CREATE TABLE copy (id INT PRIMARY KEY);",
        "CREATE TABLE original (id INT AUTO_INCREMENT PRIMARY KEY);",
        "CREATE TRIGGER t AFTER INSERT ON original FOR EACH ROW INSERT INTO copy VALUES (NEW.id);",
        "CREATE TABLE stock (a INT UNSIGNED, b INT UNSIGNED, rest INT UNSIGNED AS (a - b));",
        "CREATE TABLE stay (s DATE, e DATE /*M!100403 , PERIOD FOR valid (s, e) */);",
    )
    flags = "--mode access --op insert --time 50ms --warmup 0 --tenants 1 --tenant-rows 30"
    assert on(server, flags, "--tenant", file).row["errors"] == 0
    assert min(row_counts(server, "mtbench_0").values()) >= 30


def test_built_in_tables_take_rows_too(mariadb):
    on(mariadb, "--mode create --tenants 2 --tables-per-schema 2 --tenant-rows 25")
    assert row_counts(mariadb, "mtbench_1") == {"mt_2": 25, "mt_3": 25}


def test_each_insert_that_counts_adds_a_row(server):
    def counts():
        return sum((Counter(row_counts(server, tenant)) for tenant in tenants(2)), Counter())

    too_small = {"passport", "supporter", "tiny_key", "three_at_most"}
    on(server, "--mode create --tenants 2 --tenant-rows 10 --tenant", AWKWARD)
    for batch in (1, 4):
        before = counts()
        run = on(server, f"--mode access --op insert --time 300ms --warmup 0 --batch {batch}")
        added = counts() - before
        assert sum(added.values()) == run.row["iterations"] > 0
        assert run.row["errors"] == 0
        assert too_small.isdisjoint(added)
        assert [table for table in too_small if table not in run.err] == []
    assert [orphans(server, tenant) for tenant in tenants(2)] == [{}, {}]


def test_values_follow_the_types_the_defaults_and_the_workload(server, tmp_path):
    tenant = script(
        tmp_path,
        "CREATE TABLE shelf (id INT PRIMARY KEY, code VARCHAR(20) NOT NULL UNIQUE);",
        "CREATE TABLE book (id INT PRIMARY KEY, shelf INT NOT NULL, isbn CHAR(13), blurb TEXT,",
        "  state VARCHAR(9) DEFAULT 'new', copies INT DEFAULT 7000,",
        "  FOREIGN KEY (shelf) REFERENCES shelf (id));",
    )
    workload = tmp_path / "load.sql"
    workload.write_text(
        "SELECT id FROM book WHERE state IN ('lent', 'lost'); SELECT 1 FROM shelf WHERE code='top';"
    )
    flags = "--mode traffic --time 50ms --warmup 0 --tenants 1 --tenant-rows 40,book=800"
    run = on(server, flags, "--tenant", tenant, "--workload", workload)
    assert run.rows[0]["empty_share"] == 0
    assert row_counts(server, "mtbench_0") == {"shelf": 40, "book": 800}
    ((isbn, blurb, new, lent, copies, popular),) = server.sql(
        """SELECT MAX(LENGTH(isbn)), AVG(LENGTH(blurb)), SUM(state = 'new'), SUM(state = 'lent'),
             SUM(copies = 7000), SUM(shelf <= 5) FROM mtbench_0.book"""
    )
    assert (isbn, round(blurb, -2), copies) == (13, 400, 400)
    assert min(new, lent) > 100
    assert 350 < popular < 450
