"""--mode backup."""

import os
import re
import shutil
import signal
from contextlib import contextmanager

import pytest

from binary import mtbench, on, start
from proxy import Proxy
from servers import children_of, program
from tenants import SHOP, row_counts, script, tenants

VERSIONED = """CREATE TABLE rate (id INT PRIMARY KEY, n INT,
    born TIMESTAMP(6) GENERATED ALWAYS AS ROW START, gone TIMESTAMP(6) GENERATED ALWAYS AS ROW END,
    PERIOD FOR SYSTEM_TIME (born, gone)) WITH SYSTEM VERSIONING;"""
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


def with_client(flavor, folder, afterwards):
    """A server program whose client runs a shell command after the real one, which is $real."""
    real = program(flavor).resolve()
    names = ("mysql", "mysqldump") if flavor == "mysql" else ("mariadb", "mariadb-dump")
    client, dump = (shutil.which(name, path=real.parents[1] / "bin") for name in names)
    (folder / names[1]).symlink_to(dump)
    scripts = {
        real.name: f'exec {real} "$@"',
        names[0]: f'real={client}\n"$real" "$@" || exit\n{afterwards}',
    }
    for name, text in scripts.items():
        (folder / name).write_text(f"#!/bin/sh\n{text}\n")
        (folder / name).chmod(0o755)
    return folder / real.name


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

    assert [row["name"].split("/")[1] for row in run.rows] == [
        "dump",
        "tenant_dump",
        "restore",
        "tenant_restore",
    ]
    assert run.phase("restore")["verified_tables"] == 50
    assert run.phase("restore")["verified_rows"] == rows
    assert run.phase("tenant_restore")["verified_rows"] == rows / 2
    assert any("--single-transaction" in command for command in commands)
    saved = [file.read_text() for file in tmp_path.glob("*.json*")]
    assert not any("S3cret" in text for text in [*commands, *saved, run.out, run.err])
    assert any(sql.lower().startswith("show create table") for sql in statements)
    harmful = re.compile(r"stranger|^FLUSH|^LOCK |^(CREATE|DROP|INSERT) ", re.IGNORECASE)
    assert list(filter(harmful.search, statements)) == []


@pytest.mark.sanitized
def test_a_sandbox_also_gets_the_lock_mydumper_and_a_backup_of_its_files():
    run = mtbench("--mode backup --tables 20 --tenant-rows 4 --recovery-goal 5s")
    lock = run.phase("lock")
    assert lock["open_tables"] >= 20
    assert lock["bystander_during_max_us"] > 0
    assert run.phase("physical")["data_bytes"] > 20 * 65536
    assert run.phase("physical_restore")["verified_rows"] == 80
    for dump, restore in (("dump", "restore"), ("mydumper", "myloader")):
        restored = run.phase(restore)
        assert (restored["verified_tables"], restored["verified_rows"]) == (20, 80)
        assert restored["server_peak_rss_bytes"] >= restored["server_rss_bytes"] * 0.99
        seconds = restored["real_time"] / 1e6 + run.phase(dump)["data_bytes"] / (2.5e9 / 8)
        assert restored["largest_tables"] == pytest.approx(20 * 5 / seconds, abs=1)


def test_mysql_is_cloned_and_nothing_stays_of_that(disk):
    flags = "--mode backup --tables 2 --tenant-rows 2 --durability off --no-mydumper --sandbox"
    run = mtbench(flags, disk, "--mysqld", program("mysql"), connector="mysql")
    assert run.phase("physical_restore")["verified_rows"] == 4
    assert not (disk / "mtbench-scratch").exists()


def test_the_locks_of_a_physical_backup_are_timed_and_a_missing_tool_is_named(tmp_path):
    mysqld = with_client("mariadb", tmp_path, "")
    flags = ["--mode backup --tables 2 --durability off --no-mydumper --mysqld", mysqld]
    assert "mariadb-backup is not installed" in mtbench(*flags).out

    lock = "BACKUP STAGE START; BACKUP STAGE BLOCK_DDL; DO SLEEP(1); BACKUP STAGE END"
    (tmp_path / "mariadb-backup").write_text(
        f'#!/bin/sh\nmariadb --no-defaults "$2" "$4" -e "{lock}"\nexec mariadb-backup "$@"\n'
    )
    (tmp_path / "mariadb-backup").chmod(0o755)
    backup = mtbench(*flags).phase("physical")
    assert 900_000 < backup["lock_us"] < backup["real_time"]


def test_a_stall_in_a_dump_shows_in_the_traffic(mariadb, tmp_path):
    mysqld = with_client("mariadb", tmp_path, "")
    stall = "LOCK TABLES mtbench_0.mt_0 WRITE; DO SLEEP(1)"
    (tmp_path / "mariadb-dump").unlink()
    (tmp_path / "mariadb-dump").write_text(
        f'#!/bin/sh\nmariadb --no-defaults "$2" "$4" -e "{stall}"\nexec mariadb-dump "$@"\n'
    )
    (tmp_path / "mariadb-dump").chmod(0o755)
    flags = "--mode traffic --tables 1 --time 200ms --warmup 0 --rate 200 --meanwhile backup"
    row = on(mariadb, flags, "--mysqld", mysqld).rows[0]
    assert row["during_p99_us"] > 900_000 > row["alone_p99_us"]


def test_views_on_views_are_restored_with_definers_that_reach_only_the_catalog(server, tmp_path):
    tenant = script(
        tmp_path,
        "CREATE TABLE note (id INT PRIMARY KEY, n INT);",
        "CREATE VIEW inner_one AS SELECT id, n FROM note;",
        "CREATE VIEW outer_one AS SELECT id FROM inner_one;",
    )
    server.add_user("ALL ON mtbench.*", r"ALL ON `mtbench\_%`.*")
    layout = "general" if server.flavor == "mysql" else "file"  # No dump has the tablespaces.
    on(server, f"--mode create --tenants 4 --layout {layout} --tenant", tenant)
    views = ("inner_one AS SELECT id, n FROM note", "outer_one AS SELECT id FROM inner_one")
    for schema, definer in zip(tenants(4), ["u", "u", "u", "root@localhost"]):
        server.sql(f"USE {schema}", *(f"ALTER DEFINER={definer} VIEW {view}" for view in views))
    grants = tmp_path / "grants"
    ask = "SHOW GRANTS FOR root@localhost; SHOW GRANTS FOR u"
    mysqld = with_client(server.flavor, tmp_path, f'"$real" "$@" -Nre "{ask}" > {grants}')

    run = on(server, "--mode backup --durability off --mysqld", mysqld)
    assert set(re.findall(r"GRANT (.*) TO", grants.read_text())) == {
        "USAGE ON *.*",
        r"ALL PRIVILEGES ON `mtbench\_%`.*",
    }
    assert run.phase("restore")["verified_tables"] == 4
    assert "largest_tables" not in run.phase("restore")
    assert "tables are empty" in run.out


def test_sequences_history_and_characters_of_four_bytes_are_restored(mariadb, tmp_path):
    tenant = script(
        tmp_path,
        "SET NAMES utf8mb4;",
        "CREATE SEQUENCE s;",
        "CREATE TABLE u (id INT PRIMARY KEY DEFAULT NEXTVAL(s), n TEXT) CHARSET=utf8mb4;",
        "INSERT INTO u (n) VALUES ('\U0001f600');",
        VERSIONED,
    )
    on(mariadb, "--mode create --tenants 1 --tenant", tenant)
    mariadb.sql("INSERT INTO mtbench_0.rate (id, n) VALUES (1, 1)", "UPDATE mtbench_0.rate SET n=2")
    run = on(mariadb, "--mode backup --durability off")
    assert run.phase("restore")["verified_rows"] == 2
    assert "--default-character-set=utf8mb4" in run.out


def test_a_restore_that_changes_an_invisible_value_has_no_time(server, tmp_path):
    tenant = script(
        tmp_path, "CREATE TABLE t (id INT PRIMARY KEY, unseen INT INVISIBLE DEFAULT 1);"
    )
    mysqld = with_client(
        server.flavor, tmp_path, '"$real" "$@" -e "UPDATE mtbench_0.t SET unseen=-1"'
    )
    flags = "--mode backup --tenants 1 --tenant-rows 2 --durability off --tenant"
    run = on(server, flags, tenant, "--mysqld", mysqld, status=1)
    assert "has other values in its rows" in run.err
    assert run.phase("restore")["real_time"] < 1
    assert "tables_per_second" not in run.phase("restore")


def test_a_dump_from_a_frozen_server_ends(mariadb):
    def freeze(sql):
        if sql.lower().startswith("show create table") and dumps():
            mariadb.process.send_signal(signal.SIGSTOP)

    def dumps():
        return any("dump" in words[0] for words in children_of(running.process.pid).values())

    on(mariadb, "--mode create --tables 2")
    with Proxy(mariadb, freeze) as proxy:
        running = on(proxy, "--mode backup --durability off --timeout 2", run=start)
        try:
            assert "dump failed: it made no progress" in running.finish(1).err
        finally:
            mariadb.process.send_signal(signal.SIGCONT)


def test_a_loader_that_loses_tables_is_found_out(tmp_path):
    (tmp_path / "myloader").write_text("#!/bin/sh\n")
    (tmp_path / "myloader").chmod(0o755)
    run = mtbench(
        "--mode backup --tables 2 --no-physical", env={"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    )
    assert run.phase("restore")["verified_tables"] == 2
    assert run.phase("myloader")["error_occurred"]
    assert run.phase("myloader")["real_time"] < 1
    assert "schema mtbench_0 is missing" in run.out


def test_a_restore_needs_a_server_of_the_same_series(mysql):
    run = on(mysql, "--mode backup --mysqld", program("mariadb"), status=3)
    assert "with --mysqld" in run.err
    assert "is for a sandbox" in on(mysql, "--mode backup --sandbox x", status=2).err
    assert mysql.schemas() == set()
