import re
import subprocess
from contextlib import contextmanager

import pytest

from binary import mtbench, on
from proxy import Proxy, error_packet
from servers import catalog_of, program, wait_until
from tenants import script

pytestmark = pytest.mark.sanitized


@contextmanager
def globals_set(server, **values):
    before = {name: server.value(f"SELECT @@GLOBAL.{name}") for name in values}
    server.sql(*(f"SET GLOBAL {name}={value!r}" for name, value in values.items()))
    try:
        yield
    finally:
        server.sql(
            "SET sql_select_limit=DEFAULT",
            *(f"SET GLOBAL {name}={value!r}" for name, value in before.items()),
        )


def test_everything_that_is_wrong_is_said_at_once(server):
    server.add_user()
    key = "innodb_force_primary_key" if server.flavor == "mariadb" else "sql_require_primary_key"
    with globals_set(server, read_only=1, **{key: 1}):
        error = on(server, "-uu --mode create --shape int --threads 500", status=3).err
    for complaint in (
        "4 things",
        "GRANT SELECT",
        "read_only=ON",
        "no primary key",
        "500 connections",
    ):
        assert complaint in error
    assert server.schemas() == set()


def test_the_grants_that_it_prints_are_enough(server):
    server.add_user()
    for flags in ("create --tables 3", "alter", "drop"):
        server.sql(*re.findall(r"GRANT .*;", on(server, "-uu --mode", flags, status=3).err))
        assert on(server, "-uu --mode", flags).row["errors"] == 0
    assert server.schemas() == set()


def test_the_grants_for_a_foreign_key_are_enough_with_and_without_wildcards(mysql):
    for partial_revokes in (0, 1):
        with globals_set(mysql, partial_revokes=partial_revokes):
            mysql.add_user(*[r"ALL ON `mtbench\_%`.*", "ALL ON mtbench.*"] * partial_revokes)
            flags = "-uu --mode lifecycle --tables 3 --tables-per-schema 2 --shape fk"
            error = on(mysql, flags, status=3).err
            assert ("partial_revokes" in error) == partial_revokes
            mysql.sql(*re.findall(r"GRANT .*;", error))
            on(mysql, flags)
        assert mysql.schemas() == set()


def test_a_trigger_under_a_binary_log_is_refused_before_any_table(mysql):
    mysql.add_user("ALL ON `mtbench%`.*")
    flags = "-uu --mode create --tables 2 --shape trigger"
    for force in ("", "--force"):
        assert "1419" in on(mysql, flags, force, status=3).err
        assert mysql.schemas() == set()
    with globals_set(mysql, log_bin_trust_function_creators=1):
        on(mysql, flags)


def test_a_server_without_grant_tables_takes_every_mode(server):
    server.restart("--skip-grant-tables")
    try:
        assert on(server, "--mode lifecycle --tables 2").phase("drop")["iterations"] == 2
        assert server.schemas() == set()
    finally:
        server.restart()


@pytest.mark.parametrize(
    ("answers", "complaint"),
    [
        ({"SHOW GLOBAL STATUS": "SELECT 'wsrep_cluster_size', 3"}, "2 Galera peer(s)"),
        (
            {
                "SHOW GLOBAL VARIABLES": "SELECT 'group_replication_group_name', 'x' "
                "UNION SELECT 'innodb_file_per_table', 'ON'",
                "SELECT COUNT(*) FROM performance_schema.replication_group_members": "SELECT 4",
            },
            "4 Group Replication peer(s)",
        ),
        ({"SELECT GET_LOCK": error_packet(1235)}, "denies GET_LOCK"),
    ],
    ids=["Galera", "Group Replication", "no locks"],
)
def test_a_cluster_is_a_risk(mariadb, answers, complaint):
    def as_cluster(sql):
        return next((answers[start] for start in answers if sql.startswith(start)), None)

    with Proxy(mariadb, as_cluster) as node:
        assert complaint in on(node, "--mode create --tables 2", status=3).err
        assert complaint in on(node, "--mode create --tables 2 --force").err
    assert mariadb.tables() == catalog_of(2)


def test_reading_modes_work_on_a_read_only_server(server):
    on(server, "--mode access,metadata --tables 3 --time 5ms")
    with globals_set(server, read_only=1):
        assert on(server, "--mode access,metadata --time 5ms").rows[0]["iterations"] > 0
        on(server, "--mode drop", status=3)
        assert "read_only=ON" in on(server, "--mode drop --force").err


def test_a_replica_is_a_risk(mysql, tmp_path):
    mysql.add_user("ALL ON mtbench.*", r"ALL ON `mtbench\_%`.*")
    tenant = script(tmp_path, "CREATE TABLE t (id INT PRIMARY KEY, n INT);")
    on(mysql, "-u u --mode create --tenants 1 --tenant-rows 1 --tenant", tenant)
    log = mysql.sql("SHOW BINARY LOGS")[-1][0]
    follow = [
        program("mysql").with_name("mysqlbinlog"),
        *mysql.flags,
        "-R",
        "--stop-never",
        "--raw",
        log,
    ]
    with subprocess.Popen(follow, cwd=tmp_path) as replica:
        dumps = "SELECT id FROM information_schema.processlist WHERE command LIKE 'Binlog Dump%'"
        try:
            ((session,),) = wait_until(lambda: mysql.sql(dumps))
            for flags in (
                "--mode create --tenants 2",
                "--mode alter",
                "--mode traffic",
                "--mode access --tenant-rows 9",
            ):
                assert "1 replica(s)" in on(mysql, flags, status=3).err
            assert "PROCESS privilege" in on(mysql, "-u u --mode alter", status=3).err
            on(mysql, "-u u --mode access --time 1ms --warmup 0")
            mysql.sql(f"KILL {session}")
        finally:
            replica.kill()
    wait_until(lambda: not mysql.sql(dumps))
    on(mysql, "-u u --mode drop")


def test_a_version_that_cannot_restart_with_many_tables_is_a_risk(mysql):
    version = mysql.value("SELECT VERSION()").encode()
    with Proxy(
        mysql, on_reply=lambda data: data.replace(version, b"8.4.1".ljust(len(version)))
    ) as old:
        assert "115517" in on(old, "--mode create --tables 9k", status=3).err


@pytest.mark.parametrize("flavor", ["mariadb", "mysql"])
def test_a_cache_that_the_descriptor_limit_shrank_is_pointed_out(flavor):
    run = mtbench(
        "--mode ping --time 5ms --mysqld",
        program(flavor),
        wrapper=["prlimit", "--nofile=1500:1500"],
    )
    assert "raise the server's descriptor limit" in run.err


def test_a_shells_soft_limit_does_not_shrink_a_sandboxs_cache():
    run = mtbench("--mode ping --time 5ms", wrapper=["prlimit", "--nofile=1024:"])
    assert run.context["table_open_cache"] == "2000"


def test_a_global_setting_changes_only_with_leave(mariadb):
    assert (
        "--allow-set-global" in on(mariadb, "--mode create --layout system --force", status=3).err
    )


def test_unusual_defaults_change_nothing(server):
    odd = {
        "autocommit": 0,
        "sql_mode": "ANSI,NO_BACKSLASH_ESCAPES",
        "sql_safe_updates": 1,
        "default_storage_engine": "MyISAM",
        "character_set_server": "latin1",
        "max_join_size": 1,
        "sql_quote_show_create": 0,
    }
    if server.flavor == "mysql":
        odd |= {"sql_generate_invisible_primary_key": 1, "innodb_file_per_table": 0}
    else:
        odd |= {"query_cache_type": "ON"}
    hits = "Qcache_hits" if server.flavor == "mariadb" else "Com_xa_start"
    before = server.status(hits)
    with globals_set(server, **odd):
        on(server, "--mode create,access --tables 3 --shape int --time 50ms")
        on(server, "--mode create --tables 4")
    assert server.status(hits) == before
    assert server.tables() == catalog_of(4)
    assert server.value("SELECT COUNT(*) FROM mtbench_0.mt_0") == 1
    assert re.search(
        r"\(\s+`i` int\S* DEFAULT NULL\s+\).* ENGINE=InnoDB DEFAULT CHARSET=utf8mb4",
        server.sql("SHOW CREATE TABLE mtbench_0.mt_0")[0][1],
    )
