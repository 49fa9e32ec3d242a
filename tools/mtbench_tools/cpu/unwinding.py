"""Chooses how perf finds a sample's callers."""

from __future__ import annotations

import platform
from enum import Enum
from pathlib import Path

from mtbench_tools.elf import ElfFile, NotElfError

_SET_FRAME_POINTER = b"\x48\x89\xe5"  # mov %rsp,%rbp
_PROLOGUE_BYTES = 64
_SMALLEST_WITH_FRAME = 96  # Smaller functions are often leaves, which need no frame either way.


class Unwinding(Enum):
    FP = "fp"
    DWARF = "dwarf"


def choose(executable: Path) -> Unwinding:
    """Frame pointers if most of the program's functions set one up, and DWARF when in doubt.

    The code is read because a trial recording would show nothing of a server that is still idle.
    """
    if platform.machine() == "aarch64":
        return Unwinding.FP  # Its compilers keep them unless told otherwise.
    try:
        program = ElfFile(executable)
    except (NotElfError, PermissionError):
        return Unwinding.DWARF
    has_frame = [
        _SET_FRAME_POINTER in program.read(function.address, _PROLOGUE_BYTES)
        for function in program.functions.symbols
        if function.size >= _SMALLEST_WITH_FRAME and ".cold" not in function.name
    ]
    return Unwinding.FP if 2 * sum(has_frame) > len(has_frame) else Unwinding.DWARF
