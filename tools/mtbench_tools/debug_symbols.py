"""Finds out whether a program is stripped, and which package has its symbols."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from mtbench_tools.child import filter_through
from mtbench_tools.elf import ElfFile, NotElfError
from mtbench_tools.errors import ToolError

# How to ask who owns a file, and what that system appends for the package with the symbols.
_PACKAGE_MANAGERS = (
    (("dpkg-query", "--search"), "-dbgsym"),
    (("rpm", "--query", "--queryformat", "%{NAME}:", "--file"), "-debuginfo"),
)
_OWNER = re.compile(r"^([\w.+-]+):", re.MULTILINE)


@dataclass(frozen=True)
class Symbols:
    """Field names are those of cpu.json and locks.json."""

    stripped: bool = False
    package: str = ""  # Empty if no package owns the program.

    def advice(self) -> list[str]:
        """Lines for the end of a tool's output."""
        if not self.stripped:
            return []
        source = self.package or "its debug symbols"
        return ["", f"The program is stripped; to name all of its functions, install {source}."]


def of_program(executable: Path, pid: int) -> Symbols:
    try:
        if not ElfFile(executable, Path(f"/proc/{pid}/root/usr/lib/debug")).is_stripped:
            return Symbols()
    except (NotElfError, OSError):
        return Symbols()
    return Symbols(stripped=True, package=_package(executable))


def _package(executable: Path) -> str:
    path = executable.resolve()
    for query, suffix in _PACKAGE_MANAGERS:
        with suppress(OSError, ToolError):  # Not this system's, or no package has the file.
            # A server in a container may have the path of another program on the host.
            answer = filter_through([*query, str(path)]) if path.samefile(executable) else b""
            if owner := _OWNER.search(answer.decode(errors="replace")):
                return owner[1] + suffix
    return ""
