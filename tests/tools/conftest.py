"""Builds the planted program."""

from __future__ import annotations

import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest

from capture_harness import Planted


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


@pytest.fixture(scope="session")
def stripped_program(planted_program: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    program = tmp_path_factory.mktemp("stripped") / "planted"
    subprocess.run(["strip", "-o", program, planted_program], check=True)
    return program


@pytest.fixture
def planted(planted_program: Path) -> Iterator[Planted]:
    pipe = subprocess.PIPE
    with subprocess.Popen([planted_program], stdin=pipe, stdout=pipe, text=True) as process:
        try:
            yield Planted(process)
        finally:
            process.kill()
