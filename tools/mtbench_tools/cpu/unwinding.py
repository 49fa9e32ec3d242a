"""Chooses how perf finds a sample's callers."""

from __future__ import annotations

import platform
from enum import Enum
from pathlib import Path

from mtbench_tools.elf import ElfFile, NotElfError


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
        return Unwinding.FP if ElfFile(executable).has_frame_pointers else Unwinding.DWARF
    except (NotElfError, PermissionError):
        return Unwinding.DWARF
