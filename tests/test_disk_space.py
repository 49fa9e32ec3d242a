import os
import re
import signal

import pytest

from binary import mtbench, start
from servers import FLAVORS, fill, program, wait_until


def test_a_run_that_cannot_fit_is_refused_with_what_would(small_disk):
    disk = small_disk("size=600m")
    assert (
        "--layout system --page-size 4k"
        in mtbench("--mode create --tables 12k --layout file --sandbox-parent", disk, status=3).err
    )
    assert re.search(
        r"--tables \d+", mtbench("--mode create --tables 1M --sandbox-parent", disk, status=3).err
    )
    assert list(disk.iterdir()) == []


def test_inodes_count_too(small_disk):
    assert (
        "inodes"
        in mtbench(
            "--mode create --tables 5k --sandbox-parent",
            small_disk("size=2g,nr_inodes=3k"),
            status=3,
        ).err
    )


def test_auto_takes_the_densest_layout_and_says_so(small_disk):
    flags = "--mode ping,create --time 1ms --tables 4k --sandbox-parent"
    run = mtbench(flags, small_disk("size=500m"))
    assert run.err.count("layout is 'system' with 4 KiB pages") == 1
    assert "no durable run" in run.err
    assert "/layout:system/" in run.rows[1]["name"]


def test_a_run_stops_before_the_disk_is_full_and_resumes(small_disk):
    disk = small_disk("size=1g")
    flags = [
        "--mode",
        "create",
        "--tables",
        "3k",
        "--threads",
        "1",
        "--reconnect",
        "--sandbox",
        disk / "s",
    ]
    running = start(flags)
    wait_until(lambda: list(disk.glob("s/data/mtbench_0/*.ibd")))
    running.process.send_signal(signal.SIGSTOP)
    free = os.statvfs(disk)
    with (disk / "ballast").open("w") as ballast:
        os.posix_fallocate(ballast.fileno(), 0, free.f_bavail * free.f_frsize - (120 << 20))
    running.process.send_signal(signal.SIGCONT)
    stopped = running.finish(1)
    assert "runs out of space" in stopped.err
    (disk / "ballast").unlink()
    assert mtbench(flags).row["iterations"] == 3000 - stopped.row["iterations"]


def test_a_full_disk_is_left_without_a_new_folder(small_disk):
    disk = small_disk("size=4m")
    fill(disk)
    for flags, status in (
        (["--sandbox-parent", disk], 3),
        (["--sandbox", disk / "a/box"], 3),
        (["--out", disk / "a/out"], 2),
    ):
        assert "No space left" in mtbench("--mode ping", flags, status=status).err
        assert [entry.name for entry in disk.iterdir()] == ["ballast"]


@pytest.mark.parametrize("flavor", FLAVORS)
def test_a_catalog_can_be_dropped_from_a_sandbox_on_a_full_disk(small_disk, flavor):
    disk = small_disk("size=400m")
    mtbench("--mode create --tables 20 --force --sandbox", disk / "s", "--mysqld", program(flavor))
    fill(disk)
    assert mtbench("--mode drop --timeout 30 --sandbox", disk / "s").row["iterations"] == 20
    assert list(disk.glob("s/data/mtbench*")) == []


@pytest.mark.parametrize("flavor", FLAVORS)
@pytest.mark.parametrize("layout", ["file", "system"])
def test_the_estimate_is_above_the_truth_and_near_it(flavor, layout):
    flags = [
        *f"--mode create --tables 2000 --durability off --layout {layout} --mysqld".split(),
        program(flavor),
    ]
    estimate = re.search(r"at most about ([\d.]+) MiB", mtbench(flags, "--dry-run").out)
    grown = mtbench(flags).row["bytes_per_table"] * 2000
    assert grown < float(estimate[1]) * 2**20 < 5 * grown


@pytest.mark.mysql
def test_the_redo_log_that_mysql_makes_after_its_start_is_not_the_tables(tmp_path):
    flags = "--mode create --tables 1000 --durability off --layout file --sandbox"
    row = mtbench(flags, tmp_path / "s", "--mysqld", program("mysql")).row
    files = sum(file.stat().st_blocks * 512 for file in tmp_path.glob("s/data/mtbench_*/*"))
    dictionary = 16 * 2**20
    assert files <= row["bytes_per_table"] * 1000 <= files + dictionary
