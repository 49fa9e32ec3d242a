"""--mode upgrade."""

import shutil

from binary import mtbench, on
from servers import fetch_mysql, program
from tenants import SHOP


def seconds(row):
    return row["real_time"] * row["iterations"] / 1e6


def wrapper(folder, *options):
    """MariaDB with further options, and its upgrade tool beside it."""
    script = folder / "mariadbd"
    script.write_text(f'#!/bin/sh\nexec {program("mariadb")} "$@" {" ".join(options)}\n')
    script.chmod(0o755)
    for name in ("mariadb-upgrade", "mariadb-check", "mariadb"):
        (folder / name).symlink_to(shutil.which(name))
    return script


def test_mysql_is_upgraded_on_a_copy_and_the_original_keeps_its_program(disk, tmp_path):
    newer = program("mysql")
    removed = {
        "default_authentication_plugin": "caching_sha2_password",
        "master_info_repository": "TABLE",
        "relay_log_info_repository": "TABLE",
        "slave_rows_search_algorithms": "INDEX_SCAN",
        "ssl": "0",
        "expire_logs_days": "3",
    }
    lines = [f"{name}={value}" for name, value in removed.items()]
    lines += ["loose-transaction-write-set-extraction=XXHASH64", "port=3307"]
    (tmp_path / "my.cnf").write_text("\n".join(["[mysqld]", *lines]))
    run = mtbench(
        "--mode upgrade --tenants 2 --tenant-rows 3 --durability off --tenant",
        SHOP,
        ["--sandbox", disk, "--mysqld", fetch_mysql("8.0"), "--upgrade-to", newer],
        ["--server-config", tmp_path / "my.cnf"],
    )
    downtime, start = run.phase("downtime"), run.phase("start")
    assert downtime["verified_tables"] == 50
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
