"""--mode checkup, as a terminal and the report show it."""

import fcntl
import os
import pty
import re
import struct
import subprocess
import termios
from contextlib import suppress

import pytest

from binary import CONNECTORS, mtbench, on
from tenants import example

QUICK = "--mode checkup --time 50ms --warmup 0 --huge-schema 30"


def in_a_terminal(flags, folder):
    """The lines that stay on a screen of 80 columns, and all that was ever drawn."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", 24, 80, 0, 0))
    env = {**{k: v for k, v in os.environ.items() if k != "COLUMNS"}, "TERM": "xterm"}
    command = [CONNECTORS["mariadb"], *flags.split()]
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, cwd=folder, env=env) as process:
        os.close(theirs)
        drawn = b""
        with suppress(OSError):
            while more := os.read(ours, 4096):
                drawn += more
    os.close(ours)
    assert process.returncode == 0, drawn.decode()
    lines = [line.split("\r\033[K") for line in drawn.decode().split("\r\n")]
    return "\n".join(line[-1] for line in lines), [each for line in lines for each in line]


@pytest.mark.timing
def test_a_users_three_files_give_a_capacity_an_option_file_and_a_report(tmp_path):
    """Eight connections, each busy for over 4 ms, serve under 2,000 transactions a second."""
    (tmp_path / "schema.sql").write_text("CREATE TABLE t (id INT PRIMARY KEY, n INT);")
    (tmp_path / "load.sql").write_text("SELECT n, SLEEP(0.004) FROM t WHERE id = {key:t};")
    (tmp_path / "my.cnf").write_text("[mysqld]\ntable_open_cache=77\ninnodb_log_file_size=16M\n")
    files = "--tenant schema.sql --workload load.sql --server-config my.cnf"
    load = "--tenants 20 --connections 8 --tenant-rate 800 --goal-p99 300ms"
    screen, drawn = in_a_terminal(f"{QUICK} {files} {load} --durability off", tmp_path)

    assert [line for line in drawn if len(line) > 80] == []
    assert re.findall(r"Step (\d) of 5: (\w+)", screen)[3:] == [("4", "tune"), ("5", "capacity")]
    assert screen.count("(a throwaway") == 1
    (fit,) = re.findall(r"\b[12] tenants? would fit", screen.partition("\nRecap\n")[2])

    folder = tmp_path / "mtbench-checkup"
    assert "with 20 tenants and 8 connections" in (folder / "tuned.cnf").read_text()
    _, tested, answer, _, charts, *_ = (folder / "report.html").read_text().split("<h2>")
    assert all(fact in tested for fact in ("schema.sql", "load.sql", "table_open_cache=77"))
    assert fit in answer.split("<li>")[1]
    assert "The search" in charts


def test_your_own_server_is_left_as_it_was_and_a_catalog_there_is_kept(mysql, tmp_path):
    flags = ["--tenant", example("bank"), "--out", tmp_path]
    run = on(mysql, QUICK, "--tenants 1 --tenant-rate 1", flags)
    assert {row["name"].split("/")[0] for row in run.rows} == {
        *("create", "cache", "metadata", "capacity", "drop")
    }
    assert "the huge one has 30 tables" in run.out
    assert "filler_30" in (tmp_path / "report.html").read_text()
    assert mysql.schemas() == set()

    on(mysql, "--mode create --tables 3 --shape int")
    refused = on(mysql, QUICK, "--tables 3 --shape int --out", tmp_path, status=3)
    assert "was there before" in refused.err
    assert len(mysql.tables()) == 3


def test_a_dry_run_takes_the_shop_and_tells_the_time():
    plan = mtbench("--mode checkup --dry-run").out
    assert "120 tenants of 25 tables" in plan
    assert 5 <= int(re.search(r"would take about (\d+) min", plan)[1]) <= 10
