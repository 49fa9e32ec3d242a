"""A tenant is what the real client makes of the file, and drop takes just that away."""

import re
from pathlib import Path

import pytest

from binary import on, start
from servers import wait_until
from tenants import (
    SHOP,
    as_the_client_makes,
    describe,
    example,
    names_line,
    objects,
    script,
    tenants,
)

pytestmark = pytest.mark.sanitized

CLINIC = example("phpmyadmin")
HELPDESK = example("install")


def assert_built_as_by_the_client(server, file):
    expected = as_the_client_makes(server, file)
    on(server, "--mode create --tenants 2 --tenant", file)
    assert server.schemas() == {"mtbench", *tenants(2)}
    for tenant in tenants(2):
        assert describe(server, tenant) == expected
    for view, *_ in expected["views"]:
        server.sql(f"SELECT * FROM mtbench_1.{view}")
    on(server, "--mode drop")
    assert server.schemas() == set()


@pytest.mark.parametrize("name", ["dump", "workbench", "install", "awkward"])
def test_a_tenant_equals_what_the_client_makes(server, name):
    assert_built_as_by_the_client(server, example(name))


@pytest.mark.parametrize("name", ["phpmyadmin", "heidisql", "navicat", "sequence"])
def test_so_it_does_for_other_tools_and_for_sequences(mariadb, name):
    assert_built_as_by_the_client(mariadb, example(name))


def test_literals_that_the_server_cannot_show_are_kept(server, tmp_path):
    file = script(
        tmp_path,
        "CREATE TABLE vote (id INT, hand ENUM('👍', '?!', 'a👎') DEFAULT 'a👎',",
        "  seen SET('a', '👀'),",
        "  face CHAR(2) DEFAULT '{😀', mark VARBINARY(3) DEFAULT 0xFF00FE) CHARSET utf8mb4;",
        "INSERT INTO vote (id, hand, seen) VALUES (1, '👍', 'a,👀');",
    )
    on(server, "--mode create --tenants 1 --tenant", file)
    server.sql("INSERT INTO mtbench_0.vote (id) VALUES (2)")
    assert server.sql("SELECT hand, seen, face, mark FROM mtbench_0.vote ORDER BY id") == [
        ("👍", "a,👀", "{😀", b"\xff\0\xfe"),
        ("a👎", None, "{😀", b"\xff\0\xfe"),
    ]


def test_the_example_shop_is_counted_in_tables_and_in_tenants(mariadb):
    expected = as_the_client_makes(mariadb, SHOP)
    row = on(mariadb, "--mode create --tenants 3 --tenant", SHOP).row
    assert row["name"] == "create/tables:75/tenants:3/layout:file/threads:4"
    assert row["iterations"] == 75
    assert row["tenants_per_second"] == pytest.approx(row["items_per_second"] / 25)
    assert row["bytes_per_tenant"] == pytest.approx(25 * row["bytes_per_table"])
    assert describe(mariadb, "mtbench_2") == expected
    assert mariadb.value("SELECT format_version FROM mtbench.manifest") == 3


def test_tables_are_rounded_up_to_whole_tenants(mariadb):
    assert on(mariadb, "--mode create --tables 4 --tenant", HELPDESK).row["iterations"] == 6
    assert mariadb.schemas() == {"mtbench", *tenants(2)}


def test_without_a_file_a_tenant_is_a_schema_of_built_in_tables(mariadb):
    on(mariadb, "--mode create --tenants 2 --tables-per-schema 2")
    assert [objects(mariadb, tenant) for tenant in tenants(2)] == [
        {"mt_0", "mt_1"},
        {"mt_2", "mt_3"},
    ]


def test_definers_become_the_temporary_account_and_events_are_disabled(server):
    on(server, "--mode create --tenants 1 --tenant", example("dump"))
    definers = server.sql(
        """SELECT definer FROM information_schema.views WHERE table_schema = 'mtbench_0'
           UNION SELECT definer FROM information_schema.triggers WHERE trigger_schema = 'mtbench_0'
           UNION SELECT definer FROM information_schema.routines WHERE routine_schema = 'mtbench_0'
           UNION SELECT definer FROM information_schema.events"""
    )
    (user,) = server.sql("SELECT user FROM mysql.user WHERE user LIKE 'tmp_mtbench%'")
    assert definers == [(f"{user[0]}@localhost",)]
    assert server.sql("SELECT status FROM information_schema.events") == [("DISABLED",)]


def test_the_file_may_be_a_pipe(mariadb):
    expected = as_the_client_makes(mariadb, CLINIC)
    on(mariadb, "--mode create --tenants 2 --tenant /dev/stdin", typed=CLINIC.read_text())
    assert describe(mariadb, "mtbench_1") == expected


def test_the_file_may_come_from_windows(mariadb, tmp_path):
    expected = as_the_client_makes(mariadb, CLINIC)
    file = tmp_path / "windows.sql"
    file.write_bytes(CLINIC.read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    on(mariadb, "--mode create --tenants 1 --tenant", file)
    assert describe(mariadb, "mtbench_0") == expected


def test_a_statement_that_the_server_rejects_is_named_by_its_line(server, tmp_path):
    file = script(
        tmp_path,
        "/* Two lines",
        "   of comment */",
        "CREATE TABLE good (note VARCHAR(20) DEFAULT 'two",
        "lines');",
        "CREATE VIEW seen AS SELECT note FROM good;",
        "",
        "ALTER TABLE good ADD KEY (no_such_column);",
    )
    message = on(server, "--mode create --tenants 2 --tenant", file, status=3).err
    assert names_line(message, 7)
    assert "no_such_column" in message
    assert server.schemas() == set()


@pytest.mark.parametrize(
    "mistake",
    ["INSERT INTO t VALUES ('never closed);", "CRATE TABLE u (i INT);"],
)
def test_a_script_that_cannot_be_read_is_named_by_its_line(mariadb, tmp_path, mistake):
    file = script(tmp_path, "CREATE TABLE t (note TEXT);", "", mistake)
    assert names_line(on(mariadb, "--mode create --tenants 2 --tenant", file, status=2).err, 3)
    assert mariadb.schemas() == set()


def test_a_statement_that_the_server_would_not_take_is_named_with_the_setting(mariadb, tmp_path):
    row = f"INSERT INTO t VALUES ('{'x' * (17 << 20)}');"
    dump = script(tmp_path, "CREATE TABLE t (note LONGTEXT);", row)
    message = on(mariadb, "--mode create --tenant", dump, status=3).err
    assert names_line(message, 2)
    assert "max_allowed_packet" in message
    assert mariadb.schemas() == set()


def test_resuming_extending_and_dropping_need_no_file(server):
    expected = as_the_client_makes(server, HELPDESK)
    on(server, "--mode create --tenants 2 --tenant", HELPDESK)
    server.sql("DROP DATABASE mtbench_1")
    row = on(server, "--mode create").row
    assert (row["iterations"], row["tables_existing"]) == (3, 3)
    row = on(server, "--mode create --tenants 3").row
    assert (row["iterations"], row["tables_existing"]) == (3, 6)
    assert [describe(server, tenant) for tenant in tenants(3)] == [expected] * 3
    assert on(server, "--mode drop").row["iterations"] == 9
    assert server.schemas() == set()


def test_the_grants_that_it_prints_are_enough_for_a_tenant(mariadb):
    mariadb.add_user()
    flags = ["-uu", "--mode", "lifecycle", "--tenants", "1", "--tenant", example("dump")]
    mariadb.sql(*re.findall(r"GRANT .*;", on(mariadb, flags, status=3).err))
    on(mariadb, flags)
    assert mariadb.schemas() == set()


def test_a_strangers_schema_is_never_taken_for_the_draft(mariadb):
    mariadb.sql("CREATE DATABASE mtbench_mtbench_draft")
    on(mariadb, "--mode create --tenants 1 --force --tenant", CLINIC, status=3)
    on(mariadb, "--mode drop")
    assert mariadb.schemas() == {"mtbench_mtbench_draft"}


def test_the_draft_goes_once_the_server_has_deleted_what_a_crash_left(mariadb):
    on(mariadb, "--mode create --tables 1")
    mariadb.sql("CREATE TABLE mtbench.mtbench_has_draft (id INT PRIMARY KEY)")
    mariadb.sql("CREATE DATABASE mtbench_mtbench_draft")
    draft = Path(mariadb.value("SELECT @@datadir")) / "mtbench_mtbench_draft"
    (draft / "left").touch()
    running = on(mariadb, "--mode drop", run=start)
    wait_until(lambda: not (draft / "db.opt").exists())
    (draft / "left").unlink()
    running.finish()
    assert mariadb.schemas() == set()


def test_a_catalog_takes_its_own_file_again_and_no_other(mariadb):
    on(mariadb, "--mode create --tenants 1 --tenant", HELPDESK)
    on(mariadb, "--mode create --tenants 2 --tenant", HELPDESK)
    on(mariadb, "--mode create --tenants 3 --force --tenant", CLINIC, status=3)
    assert mariadb.schemas() == {"mtbench", *tenants(2)}
    assert describe(mariadb, "mtbench_1") == describe(mariadb, "mtbench_0")


@pytest.mark.parametrize("by", ["table", "schema"])
def test_drop_takes_our_views_and_routines_and_spares_a_strangers(mariadb, by):
    on(mariadb, "--mode create --tenants 3 --tenant", HELPDESK)
    mariadb.sql(
        "CREATE TABLE mtbench_0.notes (i INT)",
        "CREATE VIEW mtbench_0.answer AS SELECT 42",
        "CREATE PROCEDURE mtbench_1.weight() DO 1",  # Ours of that name is a function.
    )
    assert on(mariadb, "--mode drop --force --drop-by", by).row["iterations"] == 9
    assert mariadb.schemas() == set(tenants(2))
    assert objects(mariadb, "mtbench_0") == {"notes", "answer"}
    assert objects(mariadb, "mtbench_1") == {"weight"}
    assert [kind for _, kind, *_ in describe(mariadb, "mtbench_1")["routines"]] == ["PROCEDURE"]
