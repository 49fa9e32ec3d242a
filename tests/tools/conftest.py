"""Builds the planted program, and skips what the kernel does not permit."""

from __future__ import annotations

import subprocess
import warnings
from collections.abc import Iterator
from pathlib import Path

import pytest

from capture_harness import Planted, run_tool


def _compile(folder: Path, *flags: str) -> Path:
    program = folder / "planted"
    source = Path(__file__).with_name("planted.cc")
    # -O2 would clone the planted functions under other names.
    common = ["-std=c++17", "-O1", "-pthread", "-fPIE", "-pie"]
    subprocess.run(["c++", *common, *flags, str(source), "-o", str(program)], check=True)
    return program


@pytest.fixture(scope="session")
def planted_program(tmp_path_factory: pytest.TempPathFactory) -> Path:
    # The folder's name is one that a shell or bpftrace would trip over.
    return _compile(tmp_path_factory.mktemp("it's $a (b):"), "-fno-omit-frame-pointer")


@pytest.fixture(scope="session")
def frameless_program(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return _compile(tmp_path_factory.mktemp("frameless"), "-fomit-frame-pointer")


@pytest.fixture
def planted(planted_program: Path) -> Iterator[Planted]:
    pipe = subprocess.PIPE
    with subprocess.Popen([planted_program], stdin=pipe, stdout=pipe, text=True) as process:
        try:
            yield Planted(process)
        finally:
            process.kill()


def _require_permission(tool: str) -> None:
    check = run_tool(tool, "--check")
    if check.returncode == 3 and "no permission" in check.stderr:
        warnings.warn(f"tools/{tool} IS NOT TESTED: {check.stderr}", stacklevel=1)
        pytest.skip(check.stderr)
    assert check.returncode == 0, check.stderr


@pytest.fixture(scope="session")
def perf_permitted() -> None:
    _require_permission("flamegraph")


@pytest.fixture(scope="session")
def ebpf_permitted() -> None:
    _require_permission("contention")
