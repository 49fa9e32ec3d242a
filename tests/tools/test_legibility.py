"""Which captures have so many unknown frames that they are failures."""

from __future__ import annotations

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest

from capture_harness import Planted, run_tool, stand_in
from mtbench_tools.cpu import legibility as cpu_legibility
from mtbench_tools.errors import ToolError
from mtbench_tools.locks import legibility as lock_legibility
from mtbench_tools.locks.address_space import AddressSpace
from mtbench_tools.locks.dump import Dump, Site
from mtbench_tools.locks.durations import Durations
from mtbench_tools.locks.program import Route


@contextmanager
def space_of(program: Path) -> Iterator[AddressSpace]:
    pipe = subprocess.PIPE
    with subprocess.Popen([program], stdin=pipe, stdout=pipe, text=True) as process:
        yield AddressSpace(Planted(process).process.pid)


def one_sleep_in_a_library(space: AddressSpace) -> Dump:
    libc = next(image for image in space.images if "libc.so" in image.path)
    durations = Durations()
    durations.add(1000)
    site = Site(Route.FUTEX, 0, (libc.bias + libc.elf.extent.start,))
    return Dump({(site, 64): durations}, lost=0, saw_activity=True)


@pytest.mark.usefixtures("ebpf_permitted")  # For the right to open a process's files.
def test_unknown_lock_frames_are_a_failure_only_without_any_symbols(
    frameless_program: Path, stripped_program: Path
) -> None:
    with space_of(frameless_program) as space:
        lock_legibility.require(one_sleep_in_a_library(space), space, unknown_frame_share=1)
    with space_of(stripped_program) as space, pytest.raises(ToolError, match="has no symbols"):
        lock_legibility.require(one_sleep_in_a_library(space), space, unknown_frame_share=1)


def test_a_cpu_profile_of_a_server_that_exports_little_is_a_result() -> None:
    stack = ("connection", "dispatch_command", *["[mariadbd]"] * 30)
    cpu_legibility.require({stack: 20, ("purge", "[libc.so.6]", "[mariadbd]"): 80})


def test_a_cpu_profile_without_stacks_blames_perf() -> None:
    with pytest.raises(ToolError, match=r"95% of samples.*perf could not read"):
        cpu_legibility.require({("t", "[unknown]"): 95, ("t", "schedule"): 5})


@pytest.mark.usefixtures("perf_permitted")
def test_a_cpu_profile_of_a_program_without_symbols_is_a_failure(
    stripped_program: Path, tmp_path: Path
) -> None:
    # Without the kernel's frames, which have names and whose share depends on the machine.
    user_only = '[[ $1 != record ]] || set -- record --all-user "${@:2}"; exec "$REAL" "$@"'
    command = ("--unwinding", "fp", "--", stripped_program, "burn", 0.3)
    env = stand_in(tmp_path, "perf", user_only)
    result = run_tool("flamegraph", "--out", tmp_path / "out", *command, env=env)
    assert result.returncode == 1
    assert "planted has no symbols there; install its debug symbols" in result.stderr
    assert not list((tmp_path / "out").iterdir())
