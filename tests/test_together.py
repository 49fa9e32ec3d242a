"""A strategy, a load, operations and a replica go together, although none knows of another."""

import json

import pytest

from binary import mtbench, on
from servers import ROOT

SMALL = "--durability off --server-option innodb_log_file_size=16M --tables 20 --threads 1"
BRIEF = "--time 200ms --warmup 0"
PAIRED = f"{SMALL} --paired --layout file,system"


def sides(run, kind):
    first, second = (row for row in run.rows if row["name"].partition("/tables:")[0] == kind)
    assert "ratio" not in first
    assert second["ratio_low"] < second["ratio"] < second["ratio_high"]
    return first, second


def test_each_probe_of_a_search_has_a_replica_and_the_answer_has_its_lag():
    run = mtbench(SMALL, BRIEF, "--mode capacity --replica --goal-p99 1s --tables-per-schema 10")
    *probes, answer = run.rows
    assert answer["capacity_tenants"] == 2
    assert all(probe["lag_max_us"] > 0 for probe in probes)
    assert answer["lag_max_us"] == probes[-1]["lag_max_us"]
    assert probes[-1]["replica_verified_tables"] == 20


def test_settings_are_tried_beside_the_operations(disk):
    """The general log of each copy shows what went on."""
    log = ["--server-option", "general_log", "--server-option", f"general_log_file={disk}/log"]
    run = mtbench(SMALL, BRIEF, "--mode tune --meanwhile signup,scrape", log)
    assert "/meanwhile:signup+scrape/" in run.row["name"]
    assert run.row["gain"] >= 1
    heard = (disk / "log").read_text()
    copies = heard.count("started with") - 2  # The original starts first, and again at the end.
    assert heard.count("DROP DATABASE mtbench_mtbench_draft") >= copies >= 1
    assert heard.count("table_rows, data_length") >= copies


@pytest.mark.sanitized
def test_both_sides_get_one_rate_and_the_whole_migration():
    run = mtbench(PAIRED, BRIEF, "--mode traffic --meanwhile migrate")
    first, second = sides(run, "traffic")
    assert first["target_per_second"] == second["target_per_second"]
    assert second["p99_ratio"] > 0
    assert all(side["during_p99_us"] > 0 for side in (first, second))
    assert all(row["iterations"] == 20 * row["rounds"] for row in sides(run, "traffic/migrate"))


def test_both_sides_get_a_replica():
    for side in sides(mtbench(PAIRED, "--mode create --replica --time 1"), "create"):
        assert side["lag_max_us"] > 0
        assert side["replica_verified_tables"] == 20


def test_both_sides_are_dumped_and_restored():
    run = mtbench(PAIRED, "--mode backup --no-mydumper --no-physical --time 1")
    sides(run, "backup/dump")
    assert [side["verified_tables"] for side in sides(run, "backup/restore")] == [20, 20]


def test_a_dump_runs_beside_any_load(server, tmp_path):
    bank = ["--tenant", ROOT / "tests/tenants/bank.sql"]
    tables = on(server, "--mode create --tenants 3 --tenant-rows 5", bank).row["iterations"]
    flags = ["--mysqld", server.program, "--out", tmp_path]
    before = server.status("Com_show_create_table")
    run = on(server, BRIEF, "--mode access --rate 200 --meanwhile backup", flags)
    assert run.phase("backup")["iterations"] == 1
    assert server.status("Com_show_create_table") - before >= tables
    lines = map(json.loads, (tmp_path / "series.jsonl").read_text().splitlines())
    assert any(line.get("meanwhile_backup") for line in lines)


def test_a_dump_is_not_run_beside_a_migration():
    assert "apart" in mtbench("--mode traffic --meanwhile migrate,backup", status=2).err


def test_a_brief_operation_gives_no_verdict_on_the_tail():
    run = mtbench(SMALL, BRIEF, "--mode access --rate 50 --meanwhile scrape")
    assert "too few" in run.out
    assert "times that of" not in run.out
    longer = mtbench(
        SMALL, "--mode access --time 2s --warmup 0 --rate 1k --meanwhile signup,scrape"
    )
    assert "times that of the load alone" in longer.out


def test_a_pair_leaves_out_no_phase_of_a_mode_that_keeps_its_own_time():
    run = mtbench(PAIRED, "--mode reset,lifecycle --time 100ms --tables-per-schema 2")
    for way in ("recreate", "truncate", "delete"):
        sides(run, f"reset/{way}")
        assert f"layout:file in {way}" in run.out
