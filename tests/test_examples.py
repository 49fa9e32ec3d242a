"""The experiments, the README's commands and the package, each at a tiny size."""

import re
import shlex
import subprocess

import pytest

from binary import mtbench
from servers import ROOT, program
from test_capture import make_shop, recording, session

TINY = {
    "active-set": "--tables 30 --active 5,30 --time 50ms",
    "backup": "--tables 5,10 --no-mydumper --no-physical",
    "checkup": "--tables 25 --time 20ms --warmup 0 --huge-schema 5 --goal-p99 1s --durability off",
    "file-per-table": "--tables 30",
    "file-systems": "--tables 30",
    "insert-growth": "--time 100ms --vary-option innodb_buffer_pool_size=128M",
    "metadata": "--tables 5,15 --time 5ms",
    "million-tables": "--tables 30 --mysqld {mysql}",
    "recovery": "--tables 10",
    "replica": "--tables 5",
    "reset": "--tables 3 --time 1ms --durability off",
    "upgrade": "--tables 5 --upgrade-to {mariadb}",
    "versions": "--tables 30 --active 5,30 --time 50ms --mysqld {mysql},{mariadb}",
}


# The package's test runs the checkup's.
EXPERIMENTS = [f for f in sorted(ROOT.glob("bench/experiments/*.toml")) if f.stem != "checkup"]


@pytest.mark.parametrize("file", EXPERIMENTS, ids=lambda file: file.stem)
def test_an_experiment_runs(file, tmp_path):
    flags = re.sub(r"{(\w+)}", lambda flavor: str(program(flavor[1])), TINY[file.stem])
    run = mtbench("--config", file, flags, "--report --out", tmp_path)
    assert all(row["iterations"] > 0 and not row.get("error_occurred") for row in run.rows)
    assert "skipped" not in run.err
    assert "<figure>" in (tmp_path / "report.html").read_text()


@pytest.mark.usefixtures("perf_permitted")
def test_the_readmes_commands_run(tmp_path, disk, mariadb):
    readme = (ROOT / "README.md").read_text().replace("\\\n", "")
    commands = re.findall(r"(?m)^(\./mtbench .*|tools/(?:report|compare) .*)$", readme)
    assert len(commands) >= 4
    for name in ("mtbench", "bench", "tools"):
        (tmp_path / name).symlink_to(ROOT / name)
    make_shop(mariadb, "shop", 5)
    with recording(mariadb, disk / "slow.log"), session(mariadb, "shop") as cursor:
        cursor.execute("SELECT * FROM item")
    (tmp_path / "slow.log").symlink_to(disk / "slow.log")
    for command in commands:
        # The README's server is an example; the test's own takes its place.
        command = re.sub(r"--host \S+ --user \S+ -p", shlex.join(map(str, mariadb.flags)), command)
        words = shlex.split(re.sub(r"--(tables|tenants) \S+", "", command), comments=True)
        if words[0] == "./mtbench" and "capture" not in words:
            small = "--tables 100 --time 20ms" if "traffic" in command else "--tables 100"
            words += (
                "--dry-run" if "checkup" in command else small
            ).split()  # It has its own test.
        done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, command + done.stderr


def test_the_tutorials_twin_is_like_its_log_and_gives_a_headroom(tmp_path):
    twin = re.search(r"--config (\S+)", (ROOT / "docs/tutorial.md").read_text())[1]
    flags = "--mode checkup --tenants 10 --time 50ms --warmup 0 --goal-p99 5s --out"
    run = mtbench("--config", ROOT / twin, flags, tmp_path)
    (answer,) = (row for row in run.rows if "capacity_tenants" in row)
    assert answer["fidelity"] > 0.95
    assert (answer["tenants_today"], answer["headroom"]) == (100, 0.1)
    page = (tmp_path / "report.html").read_text()
    assert "on a simple loop" in page.lower()
    assert "100% of that work matched production" in page


def test_the_package_holds_all_that_a_run_with_a_report_needs(disk):
    subprocess.run(
        ["cpack", "--config", ROOT / "build/CPackConfig.cmake", "-B", disk],
        check=True,
        capture_output=True,
    )
    (package,) = disk.glob("*.deb")
    subprocess.run(["dpkg-deb", "--extract", package, disk / "root"], check=True)
    prefix = disk / "root/usr"
    (prefix / "lib/mtbench/.venv").symlink_to(ROOT / ".venv")
    checkup = prefix / "share/mtbench/experiments/checkup.toml"
    mtbench("--config", checkup, TINY["checkup"], connector=prefix / "bin/mtbench", cwd=disk)
    subprocess.run([prefix / "bin/mtbench-report", "mtbench-checkup"], cwd=disk, check=True)
    assert "At least 1 tenant would fit" in (disk / "report.html").read_text()
    assert (prefix / "share/man/man1/mtbench.1").exists()
    assert (prefix / "share/bash-completion/completions/mtbench").exists()
