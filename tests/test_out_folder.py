"""The folder of --out is shared with earlier runs, other runs and the user's own files."""

import json

import pytest

from binary import mtbench, on, start
from servers import wait_until

PING = "--mode ping --time 10ms --out"
OURS = ["result.json", "mtbench-run.json", "series.jsonl"]


def files_in(folder):
    return {str(file.relative_to(folder)) for file in folder.rglob("*") if file.is_file()}


@pytest.mark.sanitized
def test_an_earlier_run_moves_aside_and_the_users_files_stay(mariadb, tmp_path):
    mine = {"profiles/alice.json", "profiles/my_tables-notes/cpu.folded", "report.html"}
    profile = "profiles/ping_threads-4/cpu.folded"
    for name in mine:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("mine")
    on(mariadb, PING, tmp_path)
    assert files_in(tmp_path) == {*mine, *OURS}

    first = (tmp_path / "result.json").read_bytes()
    (tmp_path / profile).parent.mkdir()
    (tmp_path / profile).touch()
    on(mariadb, PING, tmp_path)
    assert (tmp_path / "earlier-1/result.json").read_bytes() == first
    assert files_in(tmp_path / "earlier-1") == {*OURS, profile}
    assert {(tmp_path / name).read_text() for name in mine} == {"mine"}


def test_an_earlier_report_goes_with_its_run(mariadb, tmp_path):
    on(mariadb, "--report", PING, tmp_path)
    on(mariadb, PING, tmp_path)
    assert files_in(tmp_path / "earlier-1") == {*OURS, "report.html"}


@pytest.mark.parametrize("name", [*OURS, "report.html"])
def test_a_users_file_is_not_overwritten(tmp_path, name):
    (tmp_path / name).write_text('{"mine": 1}')
    assert "is not from mtbench" in mtbench("--report", PING, tmp_path, status=3).err
    assert files_in(tmp_path) == {name}
    assert (tmp_path / name).read_text() == '{"mine": 1}'


def test_a_second_run_is_kept_out_of_the_folder(mariadb, tmp_path):
    before = mariadb.status("Com_do")
    first = on(mariadb, "--mode ping --time 1m --rate 50 --out", tmp_path / "new", run=start)
    try:
        wait_until(lambda: mariadb.status("Com_do") > before)
        assert "another mtbench is writing" in on(mariadb, PING, tmp_path / "new", status=3).err
    finally:
        first.process.terminate()
        first.finish(143)
    assert (
        "--rate 50"
        in json.loads((tmp_path / "new/result.json").read_text())["context"]["command_line"]
    )


def test_a_refused_run_leaves_no_folder(mariadb, tmp_path):
    on(mariadb, "--mode recovery --out", tmp_path / "a/b", status=3)
    assert list(tmp_path.iterdir()) == []


def test_the_folder_may_lie_in_a_new_sandbox(disk):
    mtbench(PING, disk / "box/results", "--sandbox", disk / "box")
    assert (disk / "box/results/result.json").exists()
