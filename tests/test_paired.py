"""--paired, and the gate on the sides of one run."""

import json
import re
import signal

import pytest

from binary import mtbench, on, start, tool
from reports import chart_of
from servers import ROOT, program, wait_until

QUICK = "--paired --durability off --server-option innodb_log_file_size=16M"
ITSELF = f"{QUICK} --vary-option server_id=1,2"


def slower_server(folder, percent):
    script = folder / "slower" / "mariadbd"
    script.parent.mkdir()
    library = ROOT / "build/tests/libslow_replies.so"
    script.write_text(
        f'#!/bin/sh\nSLOWER_BY={percent} LD_PRELOAD="$LD_PRELOAD {library}" '
        f'exec {program("mariadb")} "$@"\n'
    )
    script.chmod(0o755)
    return script


@pytest.mark.timing
def test_a_planted_slowdown_fails_the_gate(tmp_path):
    sides = f"{program('mariadb')},{slower_server(tmp_path, 60)}"
    out = tmp_path / "out"
    run = mtbench(
        QUICK, "--mode access --tables 20 --threads 1 --time 3 --mysqld", sides, "--out", out
    )
    first, second = run.rows
    assert "ratio" not in first
    assert second["ratio_low"] < second["ratio"] < second["ratio_high"] < 1
    assert second["server_cpu_ratio"] > 1
    assert second["rounds"] == 3
    assert second["iterations"] / second["items_per_second"] == pytest.approx(3, rel=0.2)
    assert "at --time" in run.out

    lines = [json.loads(line) for line in (out / "series.jsonl").read_text().splitlines()]
    own = [line for line in lines if line["name"] == second["name"]]
    assert sum(line["operations"] for line in own) == own[-1]["total_operations"]
    assert own[-1]["total_operations"] == second["iterations"]
    for saved in (out, out / "result.json"):
        assert re.search(r"-> \S*slower\S* .* SLOWER", tool("compare", saved, status=1))
    assert f"<!-- {second['ratio']:.3f}x" in chart_of(out, "Paired: access")[1]


def test_each_round_of_ddl_does_the_whole_catalog():
    run = mtbench(QUICK, "--mode create,alter,drop --tables 30 --layout file,system --time 1")
    assert [row["name"].split("/")[0::2][:2] for row in run.rows] == [
        [mode, f"layout:{layout}"]
        for mode in ("create", "alter", "drop")
        for layout in ("file", "system")
    ]
    assert all(row["iterations"] == 30 * row["rounds"] for row in run.rows)
    assert all(row["ratio_low"] < row["ratio_high"] for row in run.rows[1::2])
    assert run.out.count("the server lists all 30 tables") == 2
    assert run.out.count("lists none of the catalog's tables") == 2


def test_time_cuts_a_long_creation_short_and_syncs_have_their_ratio():
    run = mtbench("--paired --mode create --tables 20k --time 500ms --durability full,relaxed")
    assert all(0 < row["iterations"] < 20_000 for row in run.rows)
    assert run.rows[1]["syncs_ratio"] == pytest.approx(
        run.rows[1]["syncs_per_op"] / run.rows[0]["syncs_per_op"]
    )
    assert "Cut short" in run.out


def test_each_transaction_has_its_ratio_in_each_repetition():
    bank = ROOT / "tests/tenants"
    run = mtbench(
        QUICK,
        "--mode traffic --tenants 4 --tenant-rows 20 --time 400ms --connections 8 --threads 2",
        "--reach use,connect --benchmark_repetitions 2",
        ["--tenant", bank / "bank.sql", "--workload", bank / "bank-workload.sql"],
    )
    seconds = [row for row in run.rows if "reach:connect" in row["name"]]
    assert len(seconds) == len(run.rows) / 2 >= 4
    assert all(row["ratio_low"] < row["ratio"] < row["ratio_high"] for row in seconds)


def test_an_interrupted_pair_keeps_what_it_measured_and_no_server(tmp_path, disk):
    running = start(
        ITSELF, "--mode ping --time 1h --warmup 0 --sandbox-parent", disk, "--out", tmp_path
    )
    wait_until((tmp_path / "series.jsonl").exists)
    running.process.send_signal(signal.SIGINT)
    rows = running.finish(130).rows
    assert [(row["error_occurred"], row["iterations"] > 0) for row in rows] == [(True, True)] * 2
    assert not list(disk.iterdir())


def test_a_server_that_fails_in_a_later_round_spoils_no_figure(tmp_path):
    script = tmp_path / "fragile" / "mariadbd"
    script.parent.mkdir()
    script.write_text(
        f'#!/bin/sh\ncase "$*" in *--socket*) test -e {tmp_path}/series.jsonl && exit 1;; esac\n'
        f'exec {program("mariadb")} "$@"\n'
    )
    script.chmod(0o755)
    sides = f"{program('mariadb')},{script}"
    run = mtbench(QUICK, "--mode ping --warmup 0 --out", tmp_path, "--mysqld", sides, status=1)
    assert ["other side" in row["error_message"] for row in run.rows] == [True, False]
    for row in run.rows:
        assert row["iterations"] / row["items_per_second"] == pytest.approx(1, rel=0.2)


@pytest.mark.parametrize(
    ("flags", "hint"),
    [
        ("--paired --mode ping", "a list of two values"),
        ("--paired --mode ping --threads 1,2,3", "a list of two values"),
        ("--paired --mode ping,cache --threads 1,2", "--benchmark_repetitions"),
        ("--paired --mode ping --threads 1,2 --sandbox /nowhere", "--sandbox-parent"),
        ("--mode ping --precision 1%", "without --paired"),
        ("--mode ping --profiled no,yes", "needs --profile"),
    ],
)
def test_what_cannot_be_paired_is_refused(flags, hint):
    assert hint in mtbench(flags, status=2).err


def test_a_server_of_your_own_is_not_paired(mariadb):
    assert "--server-config" in on(mariadb, "--paired --mode create --threads 1,2", status=2).err
    assert mariadb.schemas() == set()
