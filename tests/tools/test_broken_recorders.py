"""What the tools do with a bpftrace or a perf that is stuck, useless or merely slow."""

from __future__ import annotations

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import pytest

from capture_harness import run_tool, stand_in
from mtbench_tools import patience
from mtbench_tools.child import spawn

HANG = "exec sleep 60"
TIMEOUT = 30  # Half of that hang, and room for a busy machine.


class Case(NamedTuple):
    tool: str
    script: str  # Stands in for the tool's recorder.
    complaint: str
    captures: bool = False  # Otherwise the tool only gets --check.


def answering(*switches: int) -> str:
    return "while printf '\"switch %s\"' " + " ".join(map(str, switches)) + "; do sleep 0.2; done"


CASES = {
    "never attaches": Case("contention", HANG, "bpftrace did not attach within 10 s", True),
    "hangs in its trial": Case("syncs", HANG, "did not attach within"),
    "never starts": Case("syncs", answering(1000), "did not start recording within"),
    "never stops": Case("syncs", answering(1000, 1001), "did not stop recording within"),
    "never exits": Case("syncs", 'exec "$REAL" "${@//exit();/}"', "did not exit within"),
    "refuses the program": Case(
        "contention", 'exec "$REAL" "${@//uptr/novelty}"', "novelty.*install a version"
    ),
    "loses the stacks": Case(
        "contention", 'exec "$REAL" "${@//(perf, /(}"', "bpftrace gave no stack", True
    ),
    "perf hangs in its trial": Case("flamegraph", HANG, "did not finish a trial recording within"),
    "perf never attaches": Case(
        "flamegraph", f"[[ $* != *--control* ]] || {HANG}", "did not answer 'ping' within", True
    ),
}


@pytest.fixture(scope="module")
def outcomes(
    ebpf_permitted: None,
    perf_permitted: None,
    planted_program: Path,
    tmp_path_factory: pytest.TempPathFactory,
) -> Iterator[dict[str, Future[subprocess.CompletedProcess[str]]]]:
    """Runs the cases side by side, because most of them take ten idle seconds."""
    with ThreadPoolExecutor(len(CASES)) as pool:

        def start(case: Case) -> Future[subprocess.CompletedProcess[str]]:
            folder = tmp_path_factory.mktemp("broken")
            env = stand_in(folder, "perf" if case.tool == "flamegraph" else "bpftrace", case.script)
            capture = ["--out", folder, "--", planted_program, "contend", 0.3]
            arguments = capture if case.captures else ["--check"]
            return pool.submit(run_tool, case.tool, *arguments, env=env, timeout=TIMEOUT)

        yield {name: start(case) for name, case in CASES.items()}


@pytest.mark.parametrize("name", CASES)
def test_a_broken_recorder_ends_the_tool_with_the_cause(
    name: str, outcomes: dict[str, Future[subprocess.CompletedProcess[str]]]
) -> None:
    result = outcomes[name].result()
    assert result.returncode in (1, 3)
    assert re.search(CASES[name].complaint, result.stderr)
    assert result.stderr.count("\n") == 1


@pytest.mark.skipif(not Path("/proc/self/schedstat").exists(), reason="needs CONFIG_SCHED_INFO")
def test_a_child_is_not_charged_for_time_without_a_cpu(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(patience, "SECONDS", 0.5)
    # Eight of these on one CPU take 0.8 s.
    work = [sys.executable, "-S", "-c", "import time\nwhile time.process_time() < 0.1: pass"]
    cpu = {min(os.sched_getaffinity(0))}
    with ExitStack() as stack:
        children = []
        for _ in range(8):
            children.append(stack.enter_context(spawn(work)))
            os.sched_setaffinity(children[-1].pid, cpu)
        assert patience.wait_for_end(children[-1], "it did not end") == 0
