"""tools/flamegraph, run on a program whose hot function is known."""

from __future__ import annotations

from pathlib import Path

import pytest

from capture_harness import Planted, controlled, read_json, run_tool, svg_texts
from mtbench_tools import folded

pytestmark = pytest.mark.usefixtures("perf_permitted")

HOT = "planted::Burner<unsigned int, 1000000>::Spin"
OTHER = "planted::Burner<double, 1000000>::Spin"


def test_only_the_window_is_sampled_and_names_are_whole(planted: Planted, tmp_path: Path) -> None:
    with controlled("flamegraph", planted, tmp_path) as capture:
        planted.run("burn-other", 0.2)
        with capture.window():
            planted.run("burn", 0.6)
        planted.run("burn-other", 0.2)
        assert capture.finish() == (0, "")

    report = read_json(tmp_path / "cpu.json")
    assert (report["format_version"], report["unwinding"]) == (1, "fp")
    assert report["functions"][0]["name"] == HOT
    assert report["functions"][0]["self_share"] > 0.7
    assert OTHER not in {function["name"] for function in report["functions"]}
    assert sum(folded.read(tmp_path / "cpu.folded").values()) == report["samples"]
    assert HOT in svg_texts((tmp_path / "cpu.svg").read_text())


def test_a_wrapped_command_without_frame_pointers_is_unwound_by_dwarf(
    frameless_program: Path, tmp_path: Path
) -> None:
    result = run_tool("flamegraph", "--out", tmp_path, "--", frameless_program, "burn", 0.7)
    assert result.returncode == 0, result.stderr
    assert read_json(tmp_path / "cpu.json")["unwinding"] == "dwarf"
    stacks = folded.read(tmp_path / "cpu.folded")
    *_, caller, hottest = max(stacks, key=stacks.__getitem__)
    assert hottest == HOT
    assert caller.endswith("::_M_run")


def test_a_failed_command_fails_the_tool_but_keeps_its_profile(
    planted_program: Path, tmp_path: Path
) -> None:
    command = ("sh", "-c", '"$0" burn 0.5; exit 7', planted_program)
    result = run_tool("flamegraph", "--out", tmp_path, "--", *command)
    assert result.returncode == 1
    assert "status 7" in result.stderr
    assert read_json(tmp_path / "cpu.json")["functions"][0]["name"] == HOT


def test_zero_samples_is_a_failure(planted: Planted, tmp_path: Path) -> None:
    result = run_tool("flamegraph", "--pid", planted.process.pid, "-d", "200ms", "-o", tmp_path)
    assert result.returncode == 1
    assert "no samples" in result.stderr
    assert not list(tmp_path.iterdir())
