"""Ways in which a run could print a wrong figure and still succeed."""

import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

from binary import mtbench, on
from proxy import Proxy, as_if_remote
from servers import catalog_of


@contextmanager
def busy_cpus():
    loop = [
        sys.executable,
        "-c",
        "import time\nend = time.time() + 60\nwhile time.time() < end: pass",
    ]
    hogs = [subprocess.Popen(loop) for _ in os.sched_getaffinity(0)]
    try:
        yield
    finally:
        for hog in hogs:
            hog.kill()
            hog.wait()


@pytest.mark.sanitized
def test_a_row_is_not_named_after_a_size_below_the_catalogs(mariadb):
    on(mariadb, "--mode create --tables 20")
    run = on(mariadb, "--mode metadata --tables 4,20 --time 1ms")
    assert {row["name"].split("/")[2] for row in run.rows} == {"tables:20"}
    assert "catalog 'mtbench' has 20 tables" in run.err
    assert "exponent" not in run.out
    for mode in ("access", "alter", "cache", "create"):
        assert "--active" in on(mariadb, "--tables 4 --force --mode", mode, status=3).err

    mariadb.sql(*(f"DROP TABLE {table}" for table in catalog_of(20) - catalog_of(2)))
    assert on(mariadb, "--mode create --tables 4").row["iterations"] == 2
    assert "only 4 of the 20 tables" in on(mariadb, "--mode drop").out


def test_the_layout_follows_innodb_file_per_table(disk):
    flags = "--mode create --tables 3 --durability off --vary-option innodb_file_per_table=1,0"
    run = mtbench(flags, "--sandbox", disk)
    assert [row["name"].split("/")[2:4] for row in run.rows] == [
        ["layout:file", "innodb_file_per_table:1"],
        ["layout:system", "innodb_file_per_table:0"],
    ]
    assert {file.suffix for file in disk.glob("data/mtbench_0/mt_*")} == {".frm"}
    kept = mtbench("--mode access --time 1ms --server-option innodb_file_per_table --sandbox", disk)
    assert "the catalog keeps its layout" in kept.err


def test_other_tables_on_the_server_are_not_passed_off_as_the_catalogs(disk):
    sandbox = ["--durability", "relaxed", "--sandbox", disk]
    mtbench("--mode create --tables 5 --prefix other", sandbox)
    run = mtbench("--mode metadata,recovery --tables 2 --time 1ms", sandbox)
    assert run.err.count("holds 2 other schema(s)") == 2
    assert "largest_tables" not in run.phase("copy")


def test_a_rate_that_its_batches_cannot_keep_to_is_pointed_out(mariadb):
    run = on(mariadb, "--mode ping --rate 100 --batch 1000 --time 1 --warmup 0")
    assert "the rate was 1,000 a second, not 100" in run.err
    assert "Trend" not in run.out


@pytest.mark.sanitized
@pytest.mark.parametrize(
    ("flags", "option"),
    [
        ("--layout file", "innodb-file-per-table=OFF"),
        ("--engine MyISAM", "innodb_file_per_table=0"),
        ("", "query_cache_type=1"),
        ("", "sql_mode=ANSI"),
        ("", "default_storage_engine=MyISAM"),
    ],
)
def test_an_option_that_mtbench_overrules_is_never_passed_over(flags, option):
    plan = f"--mode create --dry-run {flags}"
    assert "has no effect" in mtbench(plan, f"--server-option {option}").err
    assert "would measure the same" in mtbench(plan, f"--vary-option {option},2", status=2).err


def test_a_layout_that_changes_in_mid_run_fails_the_check(mariadb):
    def change_and_change_back(sql):
        if match := re.match(r"CREATE TABLE mtbench_0.mt_([24]) ", sql):
            mariadb.sql(f"SET GLOBAL innodb_file_per_table={int(match[1] == '4')}")

    with Proxy(mariadb, change_and_change_back) as proxy:
        run = on(proxy, "--mode create --tables 6 --threads 1", status=1)
    assert "mtbench_0.mt_2 does not have the layout 'file'" in run.err
    assert "Checked" not in run.out


def test_a_layout_that_the_account_cannot_see_is_not_called_checked(mariadb):
    mariadb.add_user("ALL ON `mtbench%`.*")
    assert "not checked: the layout" in on(mariadb, "-uu --mode create --tables 2").out


@pytest.mark.parametrize("threads", [8, 10], ids=["unsent", "sent on time and answered late"])
def test_overload_shows_with_more_threads_than_steps_behind(mariadb, threads):
    delays = iter([0.5] * 7 + [0.9] * 3 if threads == 10 else [1] * 8)
    with Proxy(mariadb, lambda sql: time.sleep(next(delays) if sql == "DO 1" else 0)) as proxy:
        run = on(proxy, f"--mode ping --time 500ms --warmup 0 --rate 20 --threads {threads}")
    assert (run.row["unsent"], run.row["overloaded"]) == (10 - threads, 1)
    assert "overload" in run.err


@pytest.mark.timing
def test_a_busy_machine_is_named_wherever_its_figures_are(mariadb, tmp_path):
    flags = "--mode ping --time 400ms --warmup 0 --rate 50 --threads 1,2 --report --out"
    with busy_cpus():
        run = on(mariadb, flags, tmp_path)
    for row in run.rows:
        assert row["machine_busy"] == 1
        assert 0.6 < row["foreign_cpu_share"] <= 1
    assert "the machine was busy" in run.err
    assert run.out.count("Busy machine") == run.out.count("(busy machine)") == 2
    assert (tmp_path / "report.html").read_text().count("(busy machine)") >= 4


@pytest.mark.timing
def test_the_servers_own_work_is_not_foreign(mariadb, tmp_path):
    (tmp_path / "q.sql").write_text("SELECT BENCHMARK(3000000, MD5('x'))")
    flags = ["--mode", "metadata", "--tables", "1", "--time", "1ms", "--query", tmp_path / "q.sql"]
    row = on(mariadb, flags).phase("query-1")
    # Whatever else runs, the two shares cannot overlap.
    server_share = row["server_cpu_us_per_op"] / row["real_time"] / len(os.sched_getaffinity(0))
    assert 0 < server_share < 1.1 - row["foreign_cpu_share"]
    with as_if_remote(mariadb) as remote:
        assert "foreign_cpu_share" not in on(remote, "--mode ping --time 10ms").row


def test_a_fixed_rate_is_compared_by_latency(mariadb):
    run = on(mariadb, "--mode ping --time 100ms --warmup 0 --rate 200 --threads 1,2")
    first, second = (row["p50_us"] for row in run.rows)
    table = run.out.partition("Side by side at a fixed rate")[2].splitlines()
    assert "p50 ratio" in table[1]
    assert f" {second / first:.2f}x " in table[3]
    assert "rate ratio" not in run.out


def test_misses_read_as_a_share_of_the_statements(mariadb):
    run = on(mariadb, "--mode access --tables 50 --op insert --time 100ms --warmup 0 --rate 200")
    shown = re.search(r"([\d.]+)% of inserts missed", run.out)
    assert float(shown[1]) == pytest.approx(100 * run.row["cache_misses_per_op"], abs=0.5)


def test_suppressed_syncs_are_counted_like_real_ones(mariadb):
    real = on(mariadb, "--mode create --tables 50 --threads 1").row["syncs_per_op"]
    off = mtbench("--mode create --tables 50 --threads 1 --durability off").row
    assert off["syncs_per_op"] == 0
    assert 0.6 * real < off["suppressed_syncs_per_op"] <= real


def test_a_users_query_runs_in_the_first_schema_and_shows_its_rows(server, tmp_path):
    (tmp_path / "q.sql").write_text("""
        SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE();
        SELECT table_name FROM information_schema.tables WHERE table_schema = '{schema}';
        SHOW TABLES LIKE '{table}';""")
    run = on(server, "--mode metadata --tables 7 --time 1ms --query", tmp_path / "q.sql")
    assert [run.phase(f"query-{n}")["rows_returned"] for n in (1, 2, 3)] == [7, 7, 1]
    assert re.search(r"query-1 .* 7 rows", run.out)


def test_memory_per_table_repeats_or_is_not_shown(disk):
    flags = "--mode create --tables 400 --durability off --benchmark_repetitions=2"
    first, second = (row["memory_bytes_per_table"] for row in mtbench(flags).rows)
    assert second == pytest.approx(first, rel=0.15)

    # This one's server runs on, with what the first repetition has freed.
    kept = mtbench(flags, "--sandbox", disk)
    assert kept.rows[0]["memory_bytes_per_table"] == pytest.approx(first, rel=0.15)
    assert "memory_bytes_per_table" not in kept.rows[1]
    assert "a newly started server gives it" in kept.out
