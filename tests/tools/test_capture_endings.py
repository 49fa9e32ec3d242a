"""What both capture tools do when they are refused, misused or interrupted."""

from __future__ import annotations

import shutil
import signal
import time
from pathlib import Path

import pytest

from capture_harness import TOOLS, Planted, controlled, run_tool

PERMISSIONS = {"flamegraph": "perf_permitted", "contention": "ebpf_permitted"}
both_tools = pytest.mark.parametrize("tool", PERMISSIONS)


def is_alive(pid: str) -> bool:
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def tracing_mounts() -> list[str]:
    return [line for line in Path("/proc/mounts").read_text().splitlines() if "tracefs" in line]


@pytest.mark.parametrize(
    ("tool", "ending", "status"),
    [
        ("flamegraph", None, 1),  # The end of its input.
        ("flamegraph", signal.SIGINT, 130),
        ("flamegraph", signal.SIGHUP, 129),
        ("flamegraph", signal.SIGKILL, -9),
        ("contention", signal.SIGTERM, 143),
        ("contention", signal.SIGKILL, -9),
    ],
)
def test_an_interrupted_capture_leaves_nothing_behind(
    tool: str,
    ending: signal.Signals | None,
    status: int,
    planted: Planted,
    tmp_path: Path,
    request: pytest.FixtureRequest,
) -> None:
    request.getfixturevalue(PERMISSIONS[tool])
    mounts = tracing_mounts()
    with controlled(tool, planted, tmp_path) as capture:
        assert capture.say("start") == "started"
        pid = capture.process.pid
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        assert children
        if ending:
            capture.process.send_signal(ending)
            capture.process.wait(30)
        assert capture.finish()[0] == status

    deadline = time.monotonic() + 20
    while any(map(is_alive, children)):
        assert time.monotonic() < deadline, "the recorder outlived the tool"
        time.sleep(0.05)
    assert not list(tmp_path.iterdir())
    assert tracing_mounts() == mounts
    assert planted.run("contend", 0.05)["mutex"] > 0  # The target is unharmed.


@pytest.mark.parametrize(
    ("tool", "mend"), [("flamegraph", "install linux-perf"), ("contention", "install bpftrace")]
)
def test_a_missing_program_is_named_with_its_package(tool: str, mend: str, tmp_path: Path) -> None:
    for present in ("c++filt", "inferno-flamegraph", "flamegraph.pl"):
        if path := shutil.which(present):
            (tmp_path / present).symlink_to(path)
    result = run_tool(tool, "--check", env={"PATH": str(tmp_path)})
    assert (result.returncode, result.stdout) == (3, "")
    assert mend in result.stderr
    assert result.stderr.count("\n") == 1


@both_tools
def test_a_process_that_has_ended_is_refused(
    tool: str, planted: Planted, request: pytest.FixtureRequest
) -> None:
    request.getfixturevalue(PERMISSIONS[tool])
    planted.process.kill()
    planted.process.wait()
    result = run_tool(tool, "--check", "--pid", planted.process.pid)
    assert result.returncode == 3
    assert f"process {planted.process.pid}" in result.stderr


@both_tools
@pytest.mark.parametrize("arguments", ["", "--pid 0 -d 1", "-d nan", "--controlled -- true"])
def test_bad_usage_has_status_2(tool: str, arguments: str) -> None:
    result = run_tool(tool, *arguments.split())
    assert (result.returncode, result.stdout) == (2, "")


@both_tools
def test_a_tool_works_through_a_symbolic_link(tool: str, tmp_path: Path) -> None:
    link = tmp_path / "link"
    link.symlink_to(TOOLS / tool)
    assert "--controlled" in run_tool(link, "--help").stdout
