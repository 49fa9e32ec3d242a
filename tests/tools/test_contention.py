"""tools/contention, run on a program whose waits are known."""

from __future__ import annotations

import subprocess
from pathlib import Path

import pytest

from capture_harness import Planted, controlled, read_json, run_tool, svg_texts
from mtbench_tools import folded
from mtbench_tools.locks.address_space import AddressSpace

pytestmark = pytest.mark.usefixtures("ebpf_permitted")


def test_planted_locks_come_first_with_true_times_and_idleness_is_absent(
    planted: Planted, tmp_path: Path
) -> None:
    with controlled("contention", planted, tmp_path) as capture:
        planted.run("contend", 0.5)  # Outside the window, and enough to spoil the figures.
        with capture.window():
            measured = planted.run("contend", 1.5)
        planted.run("contend", 0.5)
        assert capture.finish() == (0, "")

    report = read_json(tmp_path / "locks.json")
    mutex, latch, *others = report["locks"]
    assert [(row["kind"], row["name"], row["caller"]) for row in (mutex, latch)] == [
        ("mutex", "planted::hot_mutex", "planted::UseMutex"),
        ("innodb-mutex", "planted::hot_latch", "planted::UseLatch"),
    ]
    assert mutex["total_us"] == pytest.approx(measured["mutex"], rel=0.15)
    assert latch["total_us"] == pytest.approx(measured["latch"], rel=0.15)
    assert mutex["total_us"] / mutex["waits"] <= mutex["max_us"] <= mutex["total_us"]
    assert 0 < mutex["p99_us"] <= mutex["max_us"]
    assert sum(row["total_us"] for row in others) < 0.15 * latch["total_us"]
    assert report["lost_event_share"] == 0

    stacks = folded.read(tmp_path / "locks.folded")
    assert not any("planted::IdleThread" in stack for stack in stacks)
    total = sum(row["total_us"] for row in report["locks"])
    assert sum(stacks.values()) == pytest.approx(total, abs=len(stacks))
    assert "planted::hot_mutex (mutex)" in svg_texts((tmp_path / "locks.svg").read_text())


def test_locks_are_named_by_symbol_or_by_file_and_syncs_are_kept_apart(
    planted: Planted, tmp_path: Path
) -> None:
    names = tmp_path / "names"
    with controlled("contention", planted, tmp_path, "--names", names) as capture:
        with capture.window():
            measured = planted.run("variety", 0.7)
            names.write_text(f"not a line\n{measured['heap_address']}\tsql/<on the heap>\n")
        assert capture.finish() == (0, "")

    report = read_json(tmp_path / "locks.json")
    rows = {(row["kind"], row["name"]): row for row in report["locks"][:3]}
    assert set(rows) == {
        ("mutex", "planted::registry+0x100"),
        ("mutex", "sql/<on the heap>"),
        ("rwlock", "planted::table_rwlock"),
    }
    rwlock = rows["rwlock", "planted::table_rwlock"]
    assert rwlock["total_us"] == pytest.approx(measured["rwlock"], rel=0.15)
    assert [row["kind"] for row in report["io"]] == ["sync"]
    assert "sync" not in {row["kind"] for row in report["locks"]}


def test_a_wait_that_spans_the_window_counts_for_the_window_only(
    planted: Planted, tmp_path: Path
) -> None:
    with controlled("contention", planted, tmp_path) as capture:
        planted.run("block", 0.5)
        with capture.window():
            planted.run("idle", 1)
        assert capture.finish() == (0, "")

    report = read_json(tmp_path / "locks.json")
    row = report["locks"][0]
    assert (row["name"], row["waits"]) == ("planted::hot_mutex", 1)
    assert row["total_us"] == pytest.approx(report["seconds"] * 1e6, rel=0.1)


def test_both_kinds_of_timed_wait_are_seen_when_asked_for(planted: Planted, tmp_path: Path) -> None:
    asked = ("--wait-function", "planted::IdleThread")
    with controlled("contention", planted, tmp_path, *asked) as capture:
        with capture.window():
            planted.run("idle", 0.3)
        assert capture.finish() == (0, "")

    row = read_json(tmp_path / "locks.json")["locks"][0]
    assert (row["kind"], row["name"]) == ("condition", "planted::IdleThread")
    innermost = {stack[-1] for stack in folded.read(tmp_path / "locks.folded")}
    assert innermost >= {"pthread_cond_timedwait", "pthread_cond_clockwait"}


def test_a_wrapped_command_without_frame_pointers_has_names_but_no_false_callers(
    frameless_program: Path, tmp_path: Path
) -> None:
    result = run_tool("contention", "--out", tmp_path, "--", frameless_program, "contend", 0.7)
    assert result.returncode == 0, result.stderr
    assert "planted::hot_mutex" in result.stdout
    rows = read_json(tmp_path / "locks.json")["locks"][:2]
    assert [(row["name"], row["caller"]) for row in rows] == [
        ("planted::hot_mutex", ""),
        ("planted::hot_latch", "planted::UseLatch"),
    ]


def test_a_busy_process_with_no_contention_is_a_result(planted: Planted, tmp_path: Path) -> None:
    missing = tmp_path / "missing"
    with controlled("contention", planted, tmp_path, "--names", missing) as capture:
        with capture.window():
            planted.run("burn", 2)  # Long enough to be sampled while other tests take the CPUs.
        assert capture.finish() == (0, "")
    assert read_json(tmp_path / "locks.json")["locks"] == []
    assert "none in" in svg_texts((tmp_path / "locks.svg").read_text())[0]


def test_seeing_nothing_at_all_is_a_failure(planted: Planted, tmp_path: Path) -> None:
    result = run_tool("contention", "--pid", planted.process.pid, "-d", "200ms", "-o", tmp_path)
    assert result.returncode == 1
    assert "no events" in result.stderr
    assert not list(tmp_path.iterdir())


def test_a_library_with_letters_in_its_version_is_not_taken_for_the_program(
    planted_program: Path, tmp_path: Path
) -> None:
    library = tmp_path / "libaio.so.1t64.0.2"
    subprocess.run(["cc", "-shared", "-xc", "/dev/null", "-o", library], check=True)
    pipe, env = subprocess.PIPE, {"LD_PRELOAD": str(library)}
    with subprocess.Popen([planted_program], stdin=pipe, stdout=pipe, text=True, env=env) as child:
        program = AddressSpace(Planted(child).process.pid).program
    assert program is not None
    assert program.path == str(planted_program)
