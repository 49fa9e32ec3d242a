"""--mode backup."""

import os
import re
from contextlib import contextmanager

import pytest

from binary import mtbench, on, start
from servers import children_of, program
from tenants import SHOP, row_counts, script, tenants

PASSWORD = "S3cret #\"odd\\n' "


@contextmanager
def logged(server):
    """Gives a list that gets all statements that the server was sent meanwhile."""
    statements = []
    server.sql("TRUNCATE mysql.general_log", "SET GLOBAL log_output='TABLE', general_log=1")
    try:
        yield statements
    finally:
        server.sql("SET GLOBAL general_log=0, log_output=DEFAULT")
    listing = "SELECT CONVERT(argument USING utf8mb4) FROM mysql.general_log"
    statements += [sql for (sql,) in server.sql(listing)]


def test_on_an_own_server_only_the_catalog_is_dumped_and_nothing_locked(server, tmp_path):
    on(server, "--mode create --tenants 2 --tenant-rows 3 --tenant", SHOP)
    server.sql("CREATE DATABASE stranger", "CREATE TABLE stranger.t (i INT)")
    server.add_user("ALL ON mtbench.*", r"ALL ON `mtbench\_%`.*", "ALL ON stranger.*")
    if server.flavor == "mysql":
        server.sql("GRANT SHOW_ROUTINE ON *.* TO u")
    else:
        server.sql("GRANT SELECT ON mysql.proc TO u")
    literal = PASSWORD.replace("\\", "\\\\").replace("'", "''")
    server.sql(f"ALTER USER u IDENTIFIED BY '{literal}'")
    rows = sum(sum(row_counts(server, tenant).values()) for tenant in tenants(2))

    commands = set()
    with logged(server) as statements:
        running = on(
            server,
            ["-u", "u", f"-p{PASSWORD}", "--mysqld", program(server.flavor), "--out", tmp_path],
            "--mode backup --durability off",
            env={"MYSQL_HOST": "nowhere.invalid", "MYSQL_PWD": "wrong"},
            run=start,
        )
        while running.process.poll() is None:
            commands |= {" ".join(words) for words in children_of(running.process.pid).values()}
        run = running.finish()

    assert [row["name"].split("/")[1] for row in run.rows] == ["dump", "restore"]
    assert run.phase("restore")["verified_tables"] == 50
    assert run.phase("restore")["verified_rows"] == rows
    assert any("--single-transaction" in command for command in commands)
    saved = [file.read_text() for file in tmp_path.glob("*.json*")]
    assert not any("S3cret" in text for text in [*commands, *saved, run.out, run.err])
    assert any(sql.lower().startswith("show create table") for sql in statements)
    harmful = re.compile(r"stranger|^FLUSH|^LOCK |^(CREATE|DROP|INSERT) ", re.IGNORECASE)
    assert list(filter(harmful.search, statements)) == []


@pytest.mark.sanitized
def test_a_sandbox_also_gets_the_lock_and_mydumper():
    run = mtbench("--mode backup --tables 20 --tenant-rows 4 --recovery-goal 1h")
    lock = run.phase("lock")
    assert lock["open_tables"] >= 20
    assert lock["bystander_during_max_us"] > 0
    for dump, restore in (("dump", "restore"), ("mydumper", "myloader")):
        restored = run.phase(restore)
        assert (restored["verified_tables"], restored["verified_rows"]) == (20, 80)
        assert restored["server_peak_rss_bytes"] >= restored["server_rss_bytes"] * 0.99
        seconds = restored["real_time"] / 1e6 + run.phase(dump)["data_bytes"] / (2.5e9 / 8)
        assert restored["largest_tables"] == pytest.approx(20 * 3600 / seconds, abs=1)


def test_general_tablespaces_are_there_for_a_restore(mysql):
    run = on(
        mysql,
        "--mode backup --tables 4 --tables-per-schema 2 --layout general --durability off --mysqld",
        program("mysql"),
    )
    assert run.phase("restore")["verified_tables"] == 4


def test_sequences_and_characters_of_four_bytes_are_restored(mariadb, tmp_path):
    tenant = script(
        tmp_path,
        "SET NAMES utf8mb4;",
        "CREATE SEQUENCE s;",
        "CREATE TABLE u (id INT PRIMARY KEY DEFAULT NEXTVAL(s), n TEXT) CHARSET=utf8mb4;",
        "INSERT INTO u (n) VALUES ('\U0001f600');",
    )
    run = on(mariadb, "--mode backup --tenants 1 --durability off --tenant", tenant)
    assert run.phase("restore")["verified_rows"] == 1
    assert "--default-character-set=utf8mb4" in run.out


def test_a_loader_that_loses_tables_is_found_out(tmp_path):
    (tmp_path / "myloader").write_text("#!/bin/sh\n")
    (tmp_path / "myloader").chmod(0o755)
    run = mtbench("--mode backup --tables 2", env={"PATH": f"{tmp_path}:{os.environ['PATH']}"})
    assert run.phase("restore")["verified_tables"] == 2
    assert run.phase("myloader")["error_occurred"]
    assert "schema mtbench_0 is missing" in run.out


def test_a_restore_needs_a_server_of_the_same_series(mysql):
    run = on(mysql, "--mode backup --mysqld", program("mariadb"), status=3)
    assert "with --mysqld" in run.err
    assert "is for a sandbox" in on(mysql, "--mode backup --sandbox x", status=2).err
    assert mysql.schemas() == set()
