import json
import os
import shutil
import signal
from pathlib import Path

import pytest

from binary import CONNECTORS, mtbench, start
from servers import FLAVORS, program, query, wait_until


def server_pid(sandbox):
    file = sandbox / "server.pid"
    return int(wait_until(lambda: file.exists() and file.read_text()))


def is_alive(pid):
    stat = Path(f"/proc/{pid}/stat")
    return stat.exists() and stat.read_text().rpartition(")")[2].split()[0] != "Z"


@pytest.mark.sanitized
def test_a_temporary_sandbox_is_announced_and_removed(disk):
    run = mtbench("--mode create --tables 20 --durability relaxed", env={"TMPDIR": str(disk)})
    assert "Starting a sandbox" in run.err
    assert str(disk) in run.err
    assert run.context["innodb_flush_log_at_trx_commit"] == "2"
    assert list(disk.iterdir()) == []


@pytest.mark.parametrize("flavor", FLAVORS)
def test_after_kill_9_the_server_is_gone_and_the_command_resumes(flavor, disk):
    sandbox = disk / ("a folder with a 'long' name " + "x" * 90)
    flags = [
        "--mode",
        "create",
        "--tables",
        "1500",
        "--durability",
        "off",
        "--sandbox",
        sandbox,
        "--mysqld",
        program(flavor),
    ]
    first = start(flags, "--threads 1 --reconnect")
    pid = server_pid(sandbox)
    wait_until(lambda: list(sandbox.glob("data/mtbench_*/mt_*")))
    first.process.kill()
    first.finish(-signal.SIGKILL)
    wait_until(lambda: not is_alive(pid))

    row = mtbench(flags).row
    assert row["iterations"] + row["tables_existing"] == 1500
    assert row["syncs_per_op"] == 0
    assert len(list(sandbox.glob("data/mtbench_*/mt_*.ibd"))) == 1500


def test_a_sandbox_is_private_and_takes_its_settings(disk):
    cpu = min(os.sched_getaffinity(0))
    flags = (
        f"--mode ping --time 1m --rate 10 --page-size 4k --server-cpus {cpu} --pin {cpu} --sandbox"
    )
    running = start(
        flags, disk, "--server-option table-open-cache=777 --server-option max_connections=1"
    )
    pid = server_pid(disk)
    wait_until((disk / "mysql.sock").exists)
    assert query(
        disk / "mysql.sock", "SELECT @@skip_networking, @@innodb_page_size, @@table_open_cache"
    ) == [(1, 4096, 777)]
    assert disk.stat().st_mode & 0o777 == 0o700
    assert os.sched_getaffinity(pid) == {cpu}
    assert "another mtbench" in mtbench("--mode ping --sandbox", disk, status=3).err
    running.process.send_signal(signal.SIGINT)
    assert "max_connections=1, and made that 10" in running.finish(130).err
    assert not is_alive(pid)
    assert (
        "page size of 4096" in mtbench("--mode ping --page-size 16k --sandbox", disk, status=3).err
    )
    assert (
        "holds the data of MariaDB"
        in mtbench("--mode ping --sandbox", disk, "--mysqld", program("mysql"), status=3).err
    )


def test_an_ordinary_user_gets_a_sandbox(disk):
    shutil.copy(CONNECTORS["mariadb"], disk)
    user = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}
    run = mtbench("--mode fsync --tables 20", connector=disk / "mtbench", cwd=disk, **user)
    assert run.phase("create")["syncs_per_op"] > 1
    assert "Traced syncs   unknown" in run.out


@pytest.mark.parametrize("flavor", FLAVORS)
def test_a_server_that_does_not_start_shows_its_log(flavor):
    run = mtbench("--mode ping --server-option no_such_thing=1 --mysqld", program(flavor), status=1)
    assert "no_such_thing=1" in run.err
    assert run.row["error_occurred"]


def test_a_secret_in_a_server_option_is_not_shown():
    options = [
        "--server-option=no_such_password=hunter2",
        "--server-option=loose-ssl-passphrase=hunter3",
        "--server-option=loose-report-passw=hunter6",
        "--server-option",
        " Loose-SSL-Passphrase = hunter4",
        "--server-option=loose-wsrep-provider-options=a=1;socket.ssl_password=hunter5",
    ]
    run = mtbench("--mode ping", options, status=1)
    assert "no_such_password=..." in run.err
    assert "hunter" not in run.err + run.out + json.dumps(run.document)


def test_a_start_that_stalls_ends(tmp_path):
    frozen = tmp_path / "mysqld"
    frozen.write_text(
        """#!/bin/sh
        [ "$2" = --version ] && exec echo mysqld Ver 8.0.40
        for word; do
          case $word in --datadir=*) mkdir -p "${word#*=}";; --initialize*) exit;; esac
        done
        kill -STOP $$"""
    )
    frozen.chmod(0o755)
    run = mtbench("--mode ping --timeout 1 --mysqld", frozen, status=1)
    assert "start of the sandbox's server made no progress" in run.err


def test_the_installer_changes_no_owner_and_takes_any_folder(disk):
    for name in ("chown", "chgrp"):
        (disk / name).write_text(f'#!/bin/sh\necho "$@" >> {disk}/owners\n')
        (disk / name).chmod(0o755)
    box = disk / "x/shop bench:\\t*"
    mtbench("--mode create --tables 2 --sandbox", box, env={"PATH": f"{disk}:{os.environ['PATH']}"})
    assert len(list(box.glob("data/mtbench_0/*.ibd"))) == 2
    assert not (disk / "owners").exists()
    assert list(box.parent.iterdir()) == [box]


@pytest.mark.parametrize(
    ("log", "cause"),
    [
        ("[ERROR] Cannot create directory (OS errno 13 - Permission denied)", "AppArmor"),
        ("", "AppArmor"),
        ("FATAL ERROR: Could not find /usr/bin/my_print_defaults", "mariadb-client-core"),
    ],
)
def test_a_server_that_cannot_initialise_gets_its_likely_cause_named(tmp_path, log, cause):
    confined = tmp_path / "mysqld"
    confined.write_text(
        f"""#!/bin/sh
        [ "$2" = --version ] && exec echo mysqld Ver 8.0.40
        echo "{log}"; exit 1"""
    )
    confined.chmod(0o755)
    assert cause in mtbench("--mode ping --mysqld", confined, status=1).err


def test_a_folder_with_other_things_in_it_is_left_alone(disk):
    (disk / "thesis.txt").write_text("mine")
    mtbench("--mode create --force --sandbox", disk, status=3)
    assert [file.name for file in disk.iterdir()] == ["thesis.txt"]
    assert disk.stat().st_mode & 0o777 == 0o777


def test_only_abandoned_temporary_sandboxes_are_swept_up(disk):
    for name, temporary in (("mtbench-dead", True), ("mtbench-kept", False)):
        record = {
            "format_version": 1,
            "series": "MariaDB 10.11",
            "program": "x",
            "page_size": 4096,
            "temporary": temporary,
        }
        (disk / name).mkdir()
        (disk / name / "mtbench-sandbox.json").write_text(json.dumps(record))
    (disk / "mtbench-notes").mkdir()
    mtbench("--mode ping --time 10ms --sandbox-parent", disk)
    assert {folder.name for folder in disk.iterdir()} == {"mtbench-kept", "mtbench-notes"}


def test_a_dry_run_starts_nothing(disk):
    assert (
        "CREATE TABLE mtbench_0.mt_0"
        in mtbench("--mode create --dry-run --sandbox", disk / "s", "--out", disk / "o").out
    )
    assert list(disk.iterdir()) == []
