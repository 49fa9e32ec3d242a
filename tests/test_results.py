import os
import pty
import statistics
import subprocess

import pymysql
import pytest

from binary import CONNECTORS, mtbench, on, strict_json
from servers import catalog_of, program

pytestmark = pytest.mark.sanitized


def test_the_figures_of_a_row_agree_with_each_other_and_with_the_series(mariadb, tmp_path):
    run = on(
        mariadb, "--mode ping --time 1500ms --warmup 0 --benchmark_format=json --out", tmp_path
    )
    row, tail = strict_json(run.out)["benchmarks"]
    assert row["time_unit"] == "us"
    assert row["real_time"] * row["items_per_second"] == pytest.approx(1e6)
    assert row["p50_us"] <= row["p95_us"] <= row["p99_us"] <= row["p999_us"] <= row["max_us"]
    assert (tail["name"], tail["real_time"]) == (row["name"] + "/p99", pytest.approx(row["p99_us"]))
    series = [strict_json(line) for line in (tmp_path / "series.jsonl").read_text().splitlines()]
    assert sum(line["operations"] for line in series) == row["iterations"]
    assert {line["format_version"] for line in series} == {1}
    assert run.context["server_version"] == mariadb.value("SELECT VERSION()")


def test_google_benchmarks_compare_reads_the_results(mariadb, tmp_path):
    for name in ("a", "b"):
        on(mariadb, "--mode lifecycle --tables 5 --benchmark_repetitions=2 --out", tmp_path / name)
    script = ["/usr/bin/python3", "/usr/share/benchmark/compare.py", "--no-color", "benchmarks"]
    table = subprocess.check_output(
        [*script, tmp_path / "a/result.json", tmp_path / "b/result.json"], text=True
    )
    assert "lifecycle/create/tables:5/layout:file/threads:4_median" in table


def test_odd_bytes_do_not_break_the_json(mariadb, tmp_path):
    run = on(mariadb, "--mode ping --time 10ms --out", tmp_path / os.fsdecode(b'"\\\x01\xff'))
    assert '"\\\ufffd\ufffd' in run.context["command_line"]


def test_a_terminal_gets_a_bar(mariadb):
    ours, theirs = pty.openpty()
    command = [
        CONNECTORS["mariadb"],
        *mariadb.flags,
        *"--mode ping --time 500ms --warmup 0".split(),
    ]
    subprocess.run(
        command, stderr=theirs, stdout=subprocess.DEVNULL, env={"TERM": "xterm"}, check=True
    )
    shown = os.read(ours, 1 << 16).decode()
    assert "\r\x1b[KPinging [#" in shown
    assert " left" in shown


def test_a_sweep_interleaves_skips_and_aggregates(mariadb):
    run = on(
        mariadb,
        "--mode create --tables 8 --layout general,file --threads 1,2 --benchmark_repetitions=3",
    )
    assert "4 cases, 3 times over" in run.err
    assert run.err.count("skipped") == 2
    assert [line[-1] for line in run.out.splitlines() if line.startswith("create/")] == list(
        "121212"
    )
    assert [row["iterations"] for row in run.rows] == [8] * 6
    assert "Side by side" in run.out
    rows = {row["name"]: row for row in run.document["benchmarks"]}
    name = "create/tables:8/layout:file/threads:1"
    times = [row["real_time"] for row in run.rows if row["name"] == name]
    mean, deviation = statistics.mean(times), statistics.stdev(times)
    for suffix, value in (
        ("mean", mean),
        ("median", statistics.median(times)),
        ("stddev", deviation),
        ("cv", deviation / mean),
    ):
        assert rows[f"{name}_{suffix}"]["real_time"] == pytest.approx(value)


def test_a_sweep_does_not_wait_for_a_purge_that_is_idle(mysql):
    with pymysql.connect(unix_socket=str(mysql.socket), user="root") as reader:
        reader.query("START TRANSACTION WITH CONSISTENT SNAPSHOT")  # Keeps the history long.
        run = on(mysql, "--mode create --tables 30 --threads 1,2")
        history = "SELECT count FROM information_schema.innodb_metrics WHERE name LIKE '%ry_len'"
        assert mysql.value(history) > 50
    assert "still purging" not in run.err


def test_a_sweep_does_not_drop_a_catalog_that_was_there_before(mariadb):
    on(mariadb, "--mode create --tables 3")
    assert "was there before" in on(mariadb, "--mode create --tables 5 --threads 1,2", status=3).err
    assert mariadb.tables() == catalog_of(3)


def test_servers_and_their_options_can_be_varied():
    servers = f"{program('mariadb')},{program('mysql')}"
    run = mtbench("--mode ping --time 10ms --vary-option max_connections=30,40 --mysqld", servers)
    assert len({row["name"] for row in run.rows}) == 4
    last = run.rows[-1]["name"]
    assert run.context[f"{last} max_connections"] == "40"
    assert run.context[f"{last} server"].startswith("MySQL")
