import subprocess

import pytest

from binary import CONNECTORS, mtbench, on
from servers import ROOT, program

pytestmark = pytest.mark.sanitized


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ("", "say what to measure"),
        ("--mode crate", "did you mean create?"),
        ("--mode crate --help", "one of checkup, capture, create"),
        ("--mode create --tabels 5", "unknown flag --tabels; did you mean --tables?"),
        ("--mode ping --duration=5", "did you mean --time?"),
        ("-h", "-h is --host, and needs a value"),
        ("--mode create --tables", "--tables needs a value"),
        ("--mode ping --benchmark_filter=(", "regular expression"),
        ("--mode ping --benchmark_filter=pong", "leaves no case"),
        ("--mode checkup --paired --layout file,system", "is a search"),
        ("--mode create --tables 0", "from 1 to"),
        ("--mode create --tables 1,000,000", "commas make a list"),
        ("--mode create --threads 2,2", "twice"),
        ("--mode create --prefix a;b", "lower-case letters"),
        ("--mode create --engine a;b", "not the name of an engine"),
        ("--mode create --rate 5", "does not apply"),
        ("--mode ping --tables 5", "does not apply"),
        ("--mode access --zipf-exponent 2", "without --distribution zipf"),
        ("--mode capacity --distribution zipf --pareto-share 90", "without --distribution pareto"),
        ("--mode access --placement packed", "without --active"),
        ("--mode traffic --arrivals even", "without --rate"),
        ("--mode tune --arrivals even", "does not apply"),
        ("--mode tune --profile cpu --out x", "a mode that can be profiled"),
        ("--mode ping --seed 2", "without --arrivals poisson"),
        ("--mode drop --seed 2", "does not apply"),
        ("--mode capacity --goal-p99 20", "with its unit"),
        ("--mode capacity --memory-limit 4", "with its unit"),
        ("--mode ping --time 5x", "a duration"),
        ("--mode ping --rate nan", "a number"),
        ("--mode ping --pin 999", "may use"),
        ("--mode ping --page-size 5k", "4k, 8k"),
        ("--mode ping --server-option datadir=/x", "sets datadir itself"),
        ("--mode ping --user me", "for your own server"),
        ("--mode ping -S nowhere --durability off", "for a sandbox"),
        ("--mode ping --profile cpu", "needs --out"),
        ("--mode ping --out /proc/x", "cannot write"),
        ("--mode ping --benchmark_out=/no/such/x", "cannot write"),
        ("--mode ping --mysqld /no/such", "not a program"),
        ("--mode create --ddl /no/such", "cannot read"),
        ("--mode create --ddl /dev/zero", "limit of 1 MiB"),
        ("--mode create --ddl a.sql --ddl b.sql", "--ddl is given twice"),
        ("--mode metadata --query a.sql --query b.sql", "--query is given twice"),
        ("--config a.toml --config b.toml", "--config is given twice"),
    ],
)
def test_bad_usage_is_named_before_any_work(flags, complaint):
    run = mtbench(flags, status=2)
    assert complaint in run.err
    assert "Starting" not in run.err
    assert run.document is None


@pytest.mark.parametrize(
    "flags",
    [
        ["-S", "nowhere", "-Phunter2"],
        ["-S", "nowhere", "-Phunter2", "-P1"],
        ["--port=hunter2"],
        ["--server-option", "ssl-passphrase hunter2"],
        ["--vary-option", "ssl-passphrase=hunter2,x"],
    ],
)
def test_a_secret_in_the_wrong_place_is_not_shown(flags):
    run = mtbench("--mode ping --no-defaults", flags, status=2)
    assert "hunter2" not in run.err
    assert run.document is None


def test_help_fits_two_screens_and_says_what_drop_removes():
    text = mtbench("--help").out
    assert "the schemas that mtbench made" in text
    assert len(text.splitlines()) <= 52
    assert max(map(len, text.splitlines())) <= 80


def test_a_filter_picks_the_listed_cases_and_keeps_pairs_whole(mariadb):
    def listed(*flags):
        return mtbench(*flags, "--benchmark_list_tests").out.split()

    sweep = "--mode create,drop --tables 3,5"
    assert listed(sweep, "--benchmark_filter=-drop|tables:3") == [listed(sweep)[2]]
    pairs = "--mode create --paired --layout file,system --threads 1,2,3"
    assert len(listed(pairs, "--benchmark_filter=system.*threads:2")) == 2
    run = on(mariadb, sweep, "--benchmark_filter=create/tables:5")
    assert run.row["name"] == listed(sweep)[2]
    assert len(mariadb.tables()) == 5


def test_the_file_can_get_what_the_console_shows(mariadb, tmp_path):
    flags = ["--mode=ping", "--time=20ms", "--benchmark_out_format=console"]
    command = [CONNECTORS["mariadb"], *mariadb.flags, *flags]
    assert subprocess.run(command, capture_output=True).returncode == 2
    shown = subprocess.check_output([*command, "--benchmark_out", tmp_path / "out"], text=True)
    assert "Latency" in shown
    assert (tmp_path / "out").read_text() == shown


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_config_file_gives_flags_and_the_command_line_wins(tmp_path, encoding):
    (tmp_path / "t\u00a0.sql").write_text("CREATE TABLE t (mine INT)")
    text = """# A test
mode = "create"
 Tables = 1_000  # many
threads = [
  1,  # "few"
  2,
]
ddl = "t\u00a0.sql"
layout\u00a0='file'
reconnect = true
"""
    (tmp_path / "x.toml").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    plan = mtbench("--dry-run --layout system --config", tmp_path / "x.toml").out
    assert "2 cases" in plan
    assert "create/tables:1000/layout:system/reconnect:1/threads:2" in plan
    assert "(mine INT)" in plan


@pytest.mark.parametrize("text", ["tabels = 5", "[run]\ntabels = 5"])
def test_an_unknown_key_is_named(tmp_path, text):
    (tmp_path / "x.toml").write_text(text)
    assert "tabels" in mtbench("--mode create --config", tmp_path / "x.toml", status=2).err


@pytest.mark.parametrize("line", ["tables = 10k", "password = hunter2", "layout = [file, system]"])
def test_a_value_without_quotes_gets_its_line_and_the_fix_and_is_not_shown(tmp_path, line):
    (tmp_path / "x.toml").write_text(f'mode = "create"\n{line}\n')
    said = mtbench("--config", tmp_path / "x.toml", status=2).err
    assert "line 2 of" in said
    assert "in quotes" in said
    assert line not in said


def test_each_build_has_the_connector_that_it_claims():
    assert "MariaDB Connector/C" in mtbench("--version").out
    program("mysql")
    assert (
        "(libmysqlclient 8.4" in mtbench("--version", connector=ROOT / "build-oracle/mtbench").out
    )


def test_completion_offers_the_flags_and_modes_of_help():
    script = """source packaging/mtbench.bash
        COMP_WORDS=(mtbench "${@:2}") COMP_CWORD=$(($# - 1))
        _mtbench "$1"
        echo "${COMPREPLY[@]}" """

    def complete(*words):
        return subprocess.check_output(
            ["bash", "-c", script, "-", CONNECTORS["mariadb"], *words], cwd=ROOT, text=True
        ).split()

    assert complete("--mode", "c") == ["checkup", "capture", "create", "capacity", "cache"]
    assert complete("--mode", "=", "che") == ["checkup"]
    assert complete("--layout", "file,s") == ["file,system"]
    assert complete("--tab") == ["--tables", "--tables-per-schema"]
