"""--mode tune. Its decisions are tested without a server, in unit/tuner_test.cc."""

import re

import pytest

from binary import mtbench, on
from test_checkup import sections_of

QUICK = "--durability off --server-option innodb_log_file_size=16M --warmup 0 --threads 2"


@pytest.mark.timing
def test_it_mends_a_small_cache_and_its_file_does_the_same(tmp_path):
    """MariaDB parses a table's checks whenever it opens it, so a miss costs ten selects."""
    start, tenant, workload = (tmp_path / name for name in ("my.cnf", "tenant.sql", "load.sql"))
    start.write_text("[mysqld]\ntable_open_cache=10\n")
    checks = ", ".join(f"CHECK (id > -{n})" for n in range(1, 200))
    tenant.write_text(f"CREATE TABLE t (id INT PRIMARY KEY, {checks});")
    workload.write_text("SELECT COUNT(*) FROM t;")
    load = f"{QUICK} --tenants 100 --tenant {tenant} --workload {workload} --time 300ms"
    goal = "--goal-p99 300ms --tenant-rate 10"
    run = mtbench(
        load, goal, "--mode tune,capacity --server-config", start, "--report --out", tmp_path
    )
    row = run.rows[0]
    assert 1 < row["gain_low"] < row["gain"] < row["gain_high"]
    tuned = (tmp_path / "tuned.cnf").read_text()
    size = re.search(r"times the rate .* memory\ntable_open_cache=(\d+)\n", tuned)[1]
    assert 100 <= int(size) <= 200
    assert "descriptor limit" in tuned
    page = sections_of(tmp_path)
    assert f"table_open_cache={size}" in page["What to do"].split("<li>")[1]
    assert "Settings, as they were tried" in page["Charts"]

    answers = [row for row in run.rows if "capacity_tenants" in row]
    assert ["settings:tuned" in row["name"] for row in answers] == [False, True]
    misses = [r["cache_misses_per_op"] for r in run.rows if "capacity/confirm/" in r["name"]]
    assert misses[0] > 0.8 > 0.1 > misses[-1]
    again = mtbench(load, "--mode traffic --server-config", tmp_path / "tuned.cnf")
    assert again.context["table_open_cache"] == size


def test_nothing_helps_is_an_answer_that_can_be_used(tmp_path):
    row = mtbench(QUICK, "--mode tune --tables 20 --time 200ms --out", tmp_path).row
    assert (row["gain"], row["settings_changed"]) == (1, 0)
    assert "=" not in (tmp_path / "tuned.cnf").read_text()
    mtbench("--mode ping --dry-run --server-config", tmp_path / "tuned.cnf")


def test_no_settings_are_given_for_lookups_that_find_nothing(tmp_path):
    (tmp_path / "load.sql").write_text("SELECT * FROM {table} WHERE id < 0;")
    flags = "--mode tune --tables 2 --time 100ms --workload"
    row = mtbench(QUICK, flags, tmp_path / "load.sql", "--out", tmp_path, status=1).row
    assert (row["empty_share"], row["failed_share"], "gain" in row) == (1, 0, False)
    assert not (tmp_path / "tuned.cnf").exists()


def test_your_own_server_is_not_tuned(mariadb):
    assert "--server-config" in on(mariadb, "--mode tune", status=3).err
    assert mariadb.schemas() == set()
