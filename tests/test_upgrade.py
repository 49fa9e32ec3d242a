"""--mode upgrade."""

import shutil

from binary import mtbench, on
from servers import fetch_mysql, program
from tenants import SHOP, script

BREAKING = """SELECT id AS qualify FROM brand WHERE id = {key:brand};
SELECT tablesample.name FROM brand tablesample WHERE id = {key:brand};
SELECT @@innodb_io_capacity;
"""
LOOSE_KEY = [
    "CREATE TABLE loose (n INT, KEY (n));",
    "CREATE TABLE tied (n INT, FOREIGN KEY (n) REFERENCES loose (n));",
]
BY_NATURE = """SELECT NOW(), CURDATE();
SELECT UUID(), CONNECTION_ID();
SELECT id FROM brand ORDER BY RAND() LIMIT 1;
SELECT @@datadir;
SHOW TABLE STATUS;
INSERT INTO brand (name) VALUES ({unique});
SELECT MAX(id) FROM brand;
"""


def seconds(row):
    return row["real_time"] * row["iterations"] / 1e6


def wrapper(folder, *options, real=None):
    """A server with further options, and MariaDB's upgrade tool beside it."""
    file = folder / "mariadbd"
    file.write_text(f'#!/bin/sh\nexec {real or program("mariadb")} "$@" {" ".join(options)}\n')
    file.chmod(0o755)
    for name in ("mariadb-upgrade", "mariadb-check", "mariadb"):
        (folder / name).symlink_to(shutil.which(name))
    return file


def test_mysql_is_upgraded_on_a_copy_and_the_original_keeps_its_program(disk, tmp_path):
    newer = program("mysql")
    removed = {
        "default_authentication_plugin": "mysql_native_password",
        "master_info_repository": "TABLE",
        "relay_log_info_repository": "TABLE",
        "slave_rows_search_algorithms": "INDEX_SCAN",
        "ssl": "0",
        "expire_logs_days": "3",
    }
    lines = [f"{name}={value}" for name, value in removed.items()]
    lines += ["loose-transaction-write-set-extraction=XXHASH64", "port=3307"]
    (tmp_path / "my.cnf").write_text("\n".join(["[mysqld]", *lines]))
    (tmp_path / "load.sql").write_text(BREAKING + BY_NATURE)
    (tmp_path / "old.sql").write_text(
        "CREATE USER IF NOT EXISTS legacy@localhost IDENTIFIED WITH mysql_native_password;\n"
    )
    older = wrapper(tmp_path, f"--init-file={tmp_path}/old.sql", real=fetch_mysql("8.0"))
    run = mtbench(
        "--mode upgrade --tenants 2 --tenant-rows 3 --durability off --tenant",
        script(tmp_path, SHOP.read_text(), *LOOSE_KEY),
        ["--sandbox", disk, "--mysqld", older, "--upgrade-to", newer],
        ["--server-config", tmp_path / "my.cnf", "--workload", tmp_path / "load.sql"],
    )
    statements = run.phase("statements")
    assert (statements["statements_failed"], statements["results_changed"]) == (2, 1)
    assert all(f"{word} is a keyword now" in run.out for word in ("qualify", "tablesample"))
    assert "line 3: select @@innodb_io_capacity" in run.out
    assert "`legacy`@`localhost` (mysql_native_password)" in run.out

    downtime, start = run.phase("downtime"), run.phase("start")
    assert downtime["accounts_locked_out"] == downtime["sign_up_fails"] == 1
    assert downtime["verified_tables"] == 54
    assert downtime["verified_rows"] >= 150
    assert abs(seconds(downtime) - seconds(start) - seconds(run.phase("shutdown"))) < 0.001
    stages = [downtime[f"stage_{name}_us"] for name in ("innodb", "dictionary", "server", "rest")]
    assert min(stages) > 0
    assert abs(sum(stages) - start["real_time"]) < 1
    assert downtime["server_peak_rss_bytes"] >= start["server_rss_bytes"] > 2**27
    assert not any(key.startswith("projected") for key in downtime)
    assert f"would not start with them: {', '.join(removed)};" in " ".join(run.out.split())

    # MySQL 8.0 refuses data that 8.4 has opened.
    log = (disk / "server.log").read_text()
    assert "ready for connections. Version: '8.0." in log
    assert "upgrad" not in log.lower().replace(str(disk).lower(), "")
    assert not (disk / "mtbench-scratch").exists()


def test_mariadbs_tool_is_part_of_the_downtime_at_each_size():
    run = mtbench("--mode upgrade --tables 3,9 --tenant-rows 2 --upgrade-to", program("mariadb"))
    for tables in (3, 9):
        rows = {r["name"].split("/")[1]: r for r in run.rows if f"/tables:{tables}/" in r["name"]}
        parts = sum(seconds(rows[part]) for part in ("shutdown", "start", "tool"))
        assert abs(seconds(rows["downtime"]) - parts) < 0.001
        assert rows["downtime"]["stage_tool_phase_1_us"] > 0
        assert rows["downtime"]["verified_rows"] == 2 * tables
    assert "exponent" in run.out


def test_an_upgrade_that_changes_a_row_fails_and_spares_the_original(disk, tmp_path):
    (tmp_path / "change.sql").write_text("UPDATE mtbench_0.mt_1 SET k = k + 1;\n")
    faulty = wrapper(tmp_path, f"--init-file={tmp_path}/change.sql")
    flags = ["--mode upgrade --tables 3 --tenant-rows 2 --sandbox", disk, "--upgrade-to"]
    run = mtbench(*flags, faulty, status=1)
    assert "in the upgraded copy, schema mtbench_0 has other values in its rows" in run.err
    assert run.phase("downtime")["error_occurred"]
    assert "verified_tables" not in run.phase("downtime")
    assert mtbench(*flags, program("mariadb")).phase("downtime")["verified_rows"] == 6


def test_the_same_version_changes_nothing_and_a_lost_index_changes_a_plan(tmp_path):
    tenant = script(
        tmp_path,
        "CREATE TABLE brand (id INT AUTO_INCREMENT PRIMARY KEY, name CHAR(40), KEY named (name));",
        "INSERT INTO brand (name) SELECT CONCAT('secret ', seq) FROM seq_1_to_20000;",
    )
    (tmp_path / "load.sql").write_text(BY_NATURE + "SELECT id FROM brand WHERE name = 'secret 7';")
    flags = [
        "--mode upgrade --tenants 1 --durability off --tenant",
        tenant,
        "--workload",
        tmp_path / "load.sql",
    ]
    changes = ["statements_failed", "results_changed", "plans_changed", "statements_slower"]

    same = mtbench(*flags, "--upgrade-to", program("mariadb")).phase("statements")
    assert [same[key] for key in changes] == [0, 0, 0, 0]
    assert same["statements_compared"] == 8

    (tmp_path / "lose.sql").write_text("DROP INDEX named ON mtbench_0.brand;\n")
    faulty = wrapper(tmp_path, f"--init-file={tmp_path}/lose.sql")
    run = mtbench(*flags, "--upgrade-to", faulty, status=1)
    assert [run.phase("statements")[key] > 0 for key in changes] == [False, False, True, True]
    assert "was brand: ref by named now brand: ALL" in " ".join(run.out.split())
    assert "secret" not in run.out


def test_the_new_servers_start_is_profiled(perf_permitted, tmp_path):
    run = mtbench(
        "--mode upgrade --tables 3 --profile cpu --out",
        tmp_path,
        "--upgrade-to",
        program("mariadb"),
    )
    (stacks,) = tmp_path.glob("profiles/upgrade_start_*/cpu.folded")
    assert "mysqld_main" in stacks.read_text()
    assert "time_cpu_us" not in run.phase("start")


def test_what_cannot_be_rehearsed_is_refused_before_a_sandbox_is_made(mariadb, disk):
    flags = ["--mode upgrade --sandbox", disk / "new"]
    assert "--upgrade-to MYSQLD" in mtbench(*flags, status=2).err
    assert "--upgrade-to nowhere is not" in mtbench(*flags, "--upgrade-to nowhere", status=2).err
    assert "two vendors" in mtbench(*flags, "--upgrade-to", program("mysql"), status=3).err
    assert not (disk / "new").exists()
    run = on(mariadb, "--mode upgrade --upgrade-to", program("mariadb"), status=3)
    assert "sandbox only" in run.err
    assert mariadb.schemas() == set()
