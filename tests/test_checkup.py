"""--mode checkup, as a terminal and the report show it."""

import fcntl
import html
import json
import os
import pty
import re
import struct
import subprocess
import termios
import time
from contextlib import suppress

import pytest

from binary import CONNECTORS, mtbench, on
from tenants import example

QUICK = "--mode checkup --time 50ms --warmup 0"
UNSYNCED = "--durability off --server-option innodb_log_file_size=16M"


def sections_of(folder):
    parts = (part.partition("</h2>") for part in (folder / "report.html").read_text().split("<h2>"))
    return {title: text for title, _, text in parts if text}


def modes_of(run):
    return {row["name"].split("/")[0] for row in run.rows}


def files(folder, schema, workload, settings="max_connections=151"):
    texts = {"tenant": schema, "workload": workload, "server-config": f"[mysqld]\n{settings}\n"}
    for flag, text in texts.items():
        (folder / flag).write_text(text)
    return [f"--{flag}={folder / flag}" for flag in texts]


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
    given = "--tenant schema.sql --workload load.sql --server-config my.cnf"
    load = "--tenants 20 --tenants-today 4 --connections 8 --tenant-rate 800 --goal-p99 300ms"
    screen, drawn = in_a_terminal(f"{QUICK} {given} {load} --durability off", tmp_path)

    assert [line for line in drawn if len(line) > 80] == []
    assert re.findall(r"Step \d of 4: (\w+)", screen) == ["create", "capacity"]
    assert screen.count("(a throwaway") == 1
    recap = screen.partition("\nThe answer\n")[2]
    assert re.search(r"(1 tenant would fit, 0.25|2 tenants would fit, 0.5) times today's 4", recap)

    folder = tmp_path / "mtbench-checkup"
    assert (folder / "tuned.cnf").read_text().endswith("[mysqld]\n")
    page = sections_of(folder)
    assert list(page)[:6] == [
        *("The answer", "What to do", "How far to trust it"),
        *("The staircase", "Latency by class", "The costliest statements"),
    ]
    tested = page["What was tested"]
    assert all(fact in tested for fact in ("schema.sql", "load.sql", "table_open_cache=77"))
    assert "The search" in page["Charts"]

    first_screen = html.unescape("".join(list(page.values())[:3]))
    said = re.findall(r"(?m)^  (?:-|\d\.) +(.*(?:\n      .*)*)", recap)
    assert len(said) >= 5
    assert all(" ".join(sentence.split()) in first_screen for sentence in said)


@pytest.mark.timing
def test_a_starved_table_cache_is_named_and_cured_and_a_plain_run_agrees(tmp_path):
    """MariaDB parses a table's checks whenever it opens it, so a miss costs ten selects."""
    checks = ", ".join(f"CHECK (id > -{n})" for n in range(1, 400))
    schema = "".join(f"CREATE TABLE t{n} (id INT PRIMARY KEY, {checks});" for n in range(8))
    workload = "".join(f"-- name: t{n}\nSELECT COUNT(*) FROM t{n};\n" for n in range(8))
    load = files(tmp_path, schema, workload, "table_open_cache=10")
    load += [*UNSYNCED.split(), "--tenants", "16", "--connections", "4"]
    out = tmp_path / "out"
    run = mtbench(QUICK, load, "--tenant-rate 350 --goal-p99 50ms --time 150ms --out", out)

    start, tuned = (row for row in run.rows if "capacity_tenants" in row)
    assert "settings:tuned" in tuned["name"]
    assert start["capacity_tenants"] < start["capacity_high_tenants"] < tuned["capacity_tenants"]
    (gain,) = (row["gain"] for row in run.rows if row["name"].startswith("tune/"))
    assert gain == tuned["capacity_tenants"] / start["capacity_tenants"]
    assert "present settings. The bottleneck is the table cache." in sections_of(out)["The answer"]
    assert "table_open_cache=" in sections_of(out)["What to do"].split("<li>")[1]
    assert modes_of(run) == {"create", "capacity", "tune"}

    traffic = f"--mode traffic --time 1s --rate {350 * tuned['capacity_tenants']}"
    cured = mtbench(traffic, load, "--server-config", out / "tuned.cnf").rows[0]
    assert cured["p99_us"] < 50_000 < mtbench(traffic, load).rows[0]["p99_us"]


@pytest.mark.timing
def test_a_search_that_scans_is_named_and_no_setting_is_tried_for_it(tmp_path):
    schema = "CREATE TABLE t (id INT PRIMARY KEY, body VARCHAR(200) NOT NULL);"
    workload = (
        "-- name: read\nSELECT id FROM t WHERE id = {key:t};\n"
        "-- name: search\nSELECT COUNT(*) FROM t WHERE MD5(body) LIKE 'a%';\n"
    )
    load = "--tenants 1 --tenant-rows 20000 --goal-p99 2ms --out"
    run = mtbench(QUICK, UNSYNCED, files(tmp_path, schema, workload), load, tmp_path / "out")
    record = json.loads((tmp_path / "out/mtbench-run.json").read_text())
    (action,) = record["actions"]
    assert action["kind"] == "mend_statement"
    assert action["facts"]["fingerprint"] == "select count(*) from t where md5(body) like ?"
    assert action["facts"]["examined"]["value"] == pytest.approx(20000, abs=5)
    assert not any("settings:try" in row["name"] for row in run.rows)


def test_the_budget_ends_the_making_of_tenants(tmp_path):
    """Such quiet tenants would fit by the million."""
    began = time.monotonic()
    flags = "--tenant-rate 0.001 --goal-p99 5s --capacity-budget 5s --out"
    run = mtbench(QUICK, "--tenant", example("bank"), UNSYNCED, flags, tmp_path)
    assert time.monotonic() - began < 120
    assert (
        "was not found: --capacity-budget left no time"
        in sections_of(tmp_path)["How far to trust it"]
    )
    (answer,) = (row for row in run.rows if "capacity_tenants" in row)
    assert answer["capacity_is_lower_bound"] == 1


def test_your_own_server_is_left_as_it_was_and_a_catalog_there_is_kept(mysql, tmp_path):
    flags = ["--tenant", example("bank"), "--out", tmp_path]
    run = on(mysql, QUICK, "--tenants 1 --tenant-rate 1 --op select --huge-schema 30", flags)
    assert modes_of(run) == {"create", "capacity", "cache", "metadata", "drop"}
    assert "the huge one has 30 tables" in run.out
    assert "filler_30" in (tmp_path / "report.html").read_text()
    assert mysql.schemas() == set()

    on(mysql, "--mode create --tables 3 --shape int")
    refused = on(mysql, QUICK, "--tables 3 --shape int --out", tmp_path, status=3)
    assert "was there before" in refused.err
    assert len(mysql.tables()) == 3


def test_a_dry_run_takes_the_shop_and_tells_the_time():
    plan = mtbench("--mode checkup --dry-run").out
    assert "20 tenants of 25 tables" in plan
    assert "settings with which more fit" in " ".join(plan.split())
    assert 8 <= int(re.search(r"would take about (\d+) min", plan)[1]) <= 10
