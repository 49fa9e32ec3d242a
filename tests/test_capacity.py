"""--mode capacity. Its decisions are tested without a server, in unit/capacity_test.cc."""

import time

import pytest

from binary import mtbench, on, tool
from proxy import Proxy
from tenants import example

QUICK = "--mode capacity --time 200ms --warmup 0"
BANK = ["--tenant", example("bank"), "--tenant-rows", "3"]


def answer_of(run):
    (row,) = (row for row in run.rows if "capacity_tenants" in row)
    return row


@pytest.mark.timing
def test_behind_a_known_delay_the_capacity_is_that_of_the_arithmetic(mariadb):
    def delay(sql):
        if sql.startswith("SELECT") and ".mt_" in sql.replace("`", ""):
            time.sleep(0.01)

    with Proxy(mariadb, delay) as slow:
        flags = "--tenants 200 --tables-per-schema 100 --shape int --threads 1 --connections 16"
        run = on(slow, QUICK, flags, "--goal-p99 300ms --tenant-rate 200")
    answer = answer_of(run)
    # 16 connections, each busy for a good 10 ms, serve under 1,600 transactions a second.
    assert 5 <= answer["capacity_tenants"] <= 7
    assert answer["least_failed_tenants"] == answer["capacity_tenants"] + 1
    assert "the connections gave out" in run.out
    long_runs = {r["probed_tenants"]: r for r in run.rows if "capacity/confirm/" in r["name"]}
    assert long_runs[answer["least_failed_tenants"]]["met_goal"] == 0
    confirmed = long_runs[answer["capacity_tenants"]]
    assert confirmed["target_per_second"] == 200 * answer["capacity_tenants"]
    assert confirmed["iterations"] >= 2000
    assert answer["steady_state"] == 1
    assert len(mariadb.schemas()) - 1 == max(row.get("probed_tenants", 0) for row in run.rows)


def test_it_ends_at_the_bound_during_chores_and_drop_takes_what_it_grew(mysql, tmp_path):
    flags = "--tenants 2 --goal-p99 5s --tenant-rate 1 --meanwhile migrate,scrape --mode"
    run = on(mysql, BANK, "--time 200ms --warmup 0", flags, "capacity,drop --out", tmp_path)
    answer = answer_of(run)
    assert (answer["capacity_tenants"], answer["capacity_is_lower_bound"]) == (2, 1)
    assert "that is the bound" in run.out
    assert any(row["name"].startswith("capacity/migrate/") for row in run.rows)
    assert run.rows[-1]["iterations"] == 6
    assert mysql.schemas() == set()
    compared = tool("compare", tmp_path, tmp_path)
    assert "capacity/layout" in compared
    assert "step:" not in compared


@pytest.mark.sanitized
def test_memory_can_be_what_gives_out():
    flags = "--tenants 1 --tables-per-schema 5 --durability off --memory-limit 10M"
    run = mtbench(QUICK, flags)
    assert answer_of(run)["capacity_tenants"] == 0
    assert "the limit is 10.0 MiB" in run.out


def test_the_disk_at_a_part_of_a_catalog_is_that_of_a_catalog_of_that_size(disk):
    def data_bytes(tenants):
        flags = f"--tenants {tenants} --tables-per-schema 20 --goal-p99 5s --tenant-rate 1"
        run = mtbench(QUICK, flags, "--durability off --sandbox", disk / "kept")
        return answer_of(run)["data_bytes"]

    small = data_bytes(2)
    assert data_bytes(12) > small + 10 * 2**20
    # The system tablespace may have grown by a step meanwhile.
    assert data_bytes(2) == pytest.approx(small, abs=70 * 2**20)


def test_a_large_catalog_that_is_there_grows_under_a_budget(mariadb):
    shape = "--tables-per-schema 1 --shape int"
    on(mariadb, "--mode create --tenants 250", shape)
    flags = "--tenants 260 --goal-p99 5s --tenant-rate 2 --capacity-budget 5m"
    assert answer_of(on(mariadb, QUICK, shape, flags))["capacity_tenants"] == 260


def store(folder, workload):
    (folder / "store.sql").write_text(
        "CREATE TABLE item (id INT PRIMARY KEY, state VARCHAR(20) NOT NULL DEFAULT 'open');"
        "CREATE TABLE sale (id INT PRIMARY KEY AUTO_INCREMENT, item_id INT,"
        " FOREIGN KEY (item_id) REFERENCES item (id));"
    )
    (folder / "load.sql").write_text(workload)
    flags = "--tenants 1 --tenant-rows 10 --goal-p99 5s --tenant-rate 600 --capacity-budget 1ms"
    return [*flags.split(), "--tenant", folder / "store.sql", "--workload", folder / "load.sql"]


def test_lookups_that_find_nothing_give_no_answer_unless_it_is_forced(server, tmp_path):
    load = store(tmp_path, "SELECT id FROM item WHERE state LIKE 'shipped%' LIMIT 10;")
    run = on(server, QUICK, load, status=1)
    assert "100% of the lookups found no row" in run.err
    assert not any("capacity_tenants" in row for row in run.rows)
    assert (run.rows[-1]["empty_share"], run.rows[-1]["error_occurred"]) == (1, True)

    run = on(server, QUICK, load, "--force")
    assert (answer_of(run)["capacity_tenants"], answer_of(run)["empty_share"]) == (1, 1)
    assert "Cut short" in run.out
    assert run.err.count("never found a row") == 1


def test_rejected_transactions_give_no_answer_unless_the_goal_allows_them(server, tmp_path):
    load = store(
        tmp_path,
        "-- name: read, weight: 1\nSELECT * FROM item WHERE id = {key:item};\n"
        "-- name: buy, weight: 3\nINSERT INTO sale (item_id) VALUES ({int:1:40});\n",
    )
    run = on(server, QUICK, load, status=1)
    assert "--goal-errors allows 1%" in run.err
    assert not any("capacity_tenants" in row for row in run.rows)
    assert run.rows[-1]["failed_share"] == pytest.approx(0.75 * 0.75, abs=0.06)
    if server.flavor == "mariadb":
        answer = answer_of(on(server, QUICK, load, "--goal-errors 90%"))
        assert answer["failed_share"] == pytest.approx(0.75 * 0.75, abs=0.06)
        assert answer["errors"] > answer["iterations"] / 2


def test_a_change_that_lasts_is_not_made_on_your_own_server(mariadb):
    flags = ["--meanwhile", "migrate", "--alter-sql", "ADD COLUMN x INT"]
    assert "copy of a sandbox" in on(mariadb, QUICK, flags, status=3).err
    assert mariadb.schemas() == set()
