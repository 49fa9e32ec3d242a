"""A schema is mtbench's only if its own CREATE DATABASE made it."""

import signal
from pathlib import Path

import pymysql
import pytest

from binary import on, start
from proxy import Proxy
from servers import ROOT, Server, wait_until
from tenants import describe, script

TABLE = "CREATE TABLE item (id INT PRIMARY KEY, n INT);"
TRIGGER = "CREATE TRIGGER fill BEFORE INSERT ON item FOR EACH ROW SET NEW.n = 1;"


def plant(server, schema):
    """An application's schema, with a table of the catalog's name. Gives its description."""
    server.sql(f"CREATE DATABASE {schema}", f"CREATE TABLE {schema}.item (id INT) SELECT 7 id")
    return describe(server, schema)


def kill_at(server, flags, is_moment):
    """Ends a run with SIGKILL as it sends the statement, which the server still gets."""

    def watch(sql):
        if is_moment(sql):
            running.process.kill()
            running.process.wait()

    with Proxy(server, watch) as proxy:
        running = on(proxy, flags, "--threads 1", run=start)
        running.finish(-signal.SIGKILL)


@pytest.mark.parametrize("programs", [[], [TRIGGER]], ids=["plain", "trigger"])
def test_a_schema_that_appears_after_a_kill_is_kept_named_and_not_written_to(
    server, tmp_path, programs
):
    create = ["--mode", "create", "--tenants", "9", "--tenant", script(tmp_path, TABLE, *programs)]
    kill_at(server, create, lambda sql: sql.startswith("CREATE DATABASE mtbench_2"))
    wait_until(lambda: "mtbench_2" in server.schemas())
    theirs = plant(server, "mtbench_3")
    server.sql("CREATE DATABASE mtbench_4")

    assert "'mtbench_3'" in on(server, create, "--force", status=3).err
    assert "mtbench_3, mtbench_4: mtbench did not make it" in on(server, "--mode drop").err
    assert server.schemas() == {"mtbench_3", "mtbench_4"}
    assert describe(server, "mtbench_3") == theirs


def test_so_is_one_that_appears_after_a_drop_was_killed(server, tmp_path):
    on(server, "--mode create --tenants 3 --tenant", script(tmp_path, TABLE))
    kill_at(server, "--mode drop --drop-by schema", lambda sql: sql == "DROP DATABASE mtbench_0")
    wait_until(lambda: "mtbench_0" not in server.schemas())
    theirs = plant(server, "mtbench_0")
    on(server, "--mode drop")
    assert server.schemas() == {"mtbench_0"}
    assert describe(server, "mtbench_0") == theirs


@pytest.mark.parametrize("kind", ["tenants", "tables"])
def test_so_is_one_that_appears_during_the_run(mariadb, tmp_path, kind):
    def overtake(sql):
        if sql.startswith("CREATE DATABASE mtbench_1"):
            mariadb.sql("CREATE DATABASE mtbench_1")

    flags = ["--tenant", script(tmp_path, TABLE)] if kind == "tenants" else "--tables-per-schema 1"
    with Proxy(mariadb, overtake) as proxy:
        assert "'mtbench_1'" in on(proxy, "--mode create --tenants 2", flags, status=1).err
    assert mariadb.sql("SHOW TABLES FROM mtbench_1") == []
    on(mariadb, "--mode drop")
    assert mariadb.schemas() == {"mtbench_1"}


def test_an_unfinished_catalog_of_an_earlier_format_ends_at_its_first_gap(mariadb):
    mariadb.sql(*(ROOT / "tests/first_formats/tenants.sql").read_text().split(";\n")[:-1])
    mariadb.sql("UPDATE mtbench.manifest SET table_count = 9", "CREATE DATABASE mtbench_0")
    theirs = plant(mariadb, "mtbench_5")
    on(mariadb, "--mode drop")
    assert mariadb.schemas() == {"mtbench_5"}
    assert describe(mariadb, "mtbench_5") == theirs


def test_drop_takes_what_a_workload_made_and_a_later_drop_what_had_to_stay(server, tmp_path):
    procedure = "CREATE PROCEDURE monthly() CREATE TABLE IF NOT EXISTS report (a INT);"
    workload = tmp_path / "workload.sql"
    workload.write_text("CALL monthly();")
    traffic = ["--mode", "traffic", "--time", "20ms", "--warmup", "0", "--workload", workload]
    on(server, traffic, "--tenants 2 --tenant", script(tmp_path, TABLE, procedure))
    server.sql("SELECT * FROM mtbench_0.report", "CREATE TABLE mtbench_1.notes (a INT)")

    assert "such as mtbench_1.notes" in on(server, "--mode drop").err
    assert "left from an earlier catalog" in on(server, "--mode create", status=3).err
    on(server, "--mode drop")
    assert server.sql("SHOW TABLES FROM mtbench_1") == [("notes",)]
    server.sql("DROP TABLE mtbench_1.notes")
    on(server, "--mode drop")
    assert server.schemas() == set()


def test_a_schema_is_still_known_after_a_crash_within_its_drop(tmp_path):
    with Server("mariadb") as server:
        on(server, "--mode create --tenants 1 --tenant", script(tmp_path, TABLE))
        with pymysql.connect(unix_socket=str(server.socket), user="root") as holder:
            holder.cursor().execute("SELECT * FROM mtbench_0.item")
            running = on(server, "--mode drop --drop-by schema", run=start)
            waits = "SELECT 1 FROM information_schema.processlist WHERE state LIKE '%metadata lock'"
            wait_until(lambda: server.sql(waits))
            server.kill()
        running.finish(1)
        server.start()
        assert "COMMENT" not in server.sql("SHOW CREATE DATABASE mtbench_0")[0][1]
        on(server, "--mode drop")
        assert server.schemas() == set()


def test_a_file_that_the_server_does_not_know_keeps_a_schema_unless_it_is_the_servers_own(
    mariadb, tmp_path
):
    on(mariadb, "--mode create --tenants 2 --tenant", script(tmp_path, TABLE, TRIGGER))
    data = Path(mariadb.value("SELECT @@datadir"))
    (data / "mtbench_0/item.TRG-").touch()
    (data / "mtbench_1/notes.txt").touch()
    assert "kept 1 schema(s), mtbench_1" in on(mariadb, "--mode drop").err
    (data / "mtbench_1/notes.txt").unlink()
    on(mariadb, "--mode drop")
    assert mariadb.schemas() == set()


def test_no_table_inherits_the_mark_of_its_schema(mysql, tmp_path):
    def collations(schema):
        return {table[4] for table in describe(mysql, schema)["tables"]}

    mysql.sql("CREATE DATABASE plain CHARACTER SET utf8mb4", "CREATE TABLE plain.t (c CHAR(1))")
    on(mysql, "--mode create --tables 1")
    assert collations("mtbench_0") == collations("plain")
    workload = script(tmp_path, "CREATE TABLE IF NOT EXISTS report (c CHAR(1));")
    on(mysql, "--mode traffic --time 20ms --warmup 0 --workload", workload)
    assert len(describe(mysql, "mtbench_0")["tables"]) == 2
    assert collations("mtbench_0") == collations("plain")
    on(mysql, "--mode drop")
    assert mysql.schemas() == {"plain"}
