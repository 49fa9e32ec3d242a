"""What tools/setup and tools/test decide on machines unlike this one."""

import os
import shutil
import subprocess
import sys

import pytest

from servers import ROOT

DEBIAN = "mariadb-server-core mariadb-client-core"
UBUNTU_22 = "mariadb-server-core-10.6 mariadb-client-core-10.6"


@pytest.mark.parametrize(
    ("programs", "installable", "chosen"),
    [
        ("", DEBIAN, DEBIAN),
        ("mysql", DEBIAN, DEBIAN),
        ("", f"{UBUNTU_22} mysql-server-core-8.0", UBUNTU_22),
        ("mysql", "mariadb-server-core-10.6 mysql-server-core-8.0", "mysql-server-core-8.0"),
        ("mariadbd mysql", DEBIAN, "mariadb-client-core"),
        ("mariadbd my_print_defaults", DEBIAN, ""),
        ("mysqld", DEBIAN, ""),
        ("mysql", "mariadb-server-core", "No server can be installed"),
    ],
)
def test_setup_picks_a_server_that_can_make_a_sandbox(programs, installable, chosen):
    script = """source tools/packages.bash
        has_program() { [[ " $PROGRAMS " == *" $1 "* ]]; }
        can_install() { for name; do [[ " $INSTALLABLE " == *" $name "* ]] || return; done; }
        server_packages 2>&1"""
    env = {"PROGRAMS": programs, "INSTALLABLE": installable}
    said = subprocess.check_output(["bash", "-euc", script], cwd=ROOT, env=env, text=True)
    assert said.partition(" for a sandbox")[0].strip() == chosen


@pytest.mark.parametrize(("ci", "status", "outcome"), [("", 0, "NOT TESTED"), ("true", 1, "conda")])
def test_without_conda_mysql_is_left_out_loudly_but_never_in_ci(tmp_path, ci, status, outcome):
    (tmp_path / "bash").symlink_to(shutil.which("bash"))
    env = {**os.environ, "PATH": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path), "CI": ci}
    needs_mysql = "tests/test_option_files.py::test_the_reader_agrees_with_the_mysql_client"
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", needs_mysql]
    done = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)
    assert done.returncode == status, done.stdout
    assert outcome in done.stdout


def test_no_source_relies_on_what_fmt_12_left_out_of_its_core_header():
    sources = [file for part in ("src", "include") for file in (ROOT / part).rglob("*.*")]
    assert [file for file in sources if "<fmt/core.h>" in file.read_text()] == []
