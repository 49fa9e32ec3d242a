"""Finds the functions that waits.bt puts uprobes on."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from mtbench_tools.elf import ElfFile, NotElfError
from mtbench_tools.errors import UnavailableError
from mtbench_tools.locks.address_space import AddressSpace
from mtbench_tools.target import Target

# Before glibc 2.34 the condition variables were in a library of their own.
_THREAD_LIBRARY = re.compile(r"/lib(c|pthread)[-.][^/]*$")
_CONDITION_WAIT = re.compile(r"pthread_cond_(timed|clock)?wait(@.*)?")
_LATCH_WAIT = re.compile(r"_Z21sync_array_wait_eventP12sync_array_tRP11sync_cell_t")


@dataclass(frozen=True)
class Functions:
    """Some functions of one file."""

    path: str
    offsets: frozenset[int]  # In the file.
    uprobe: str  # One of them, as bpftrace writes it.


@dataclass(frozen=True)
class ProbePoints:
    condition_waits: Functions
    latch_wait: Functions | None  # Only MySQL has one.


@contextmanager
def find(target: Target, space: AddressSpace) -> Iterator[ProbePoints]:
    """The paths are valid until the block is left."""
    with ExitStack() as stack:

        def functions(source: Path, names: re.Pattern[str]) -> Functions | None:
            try:
                elf = ElfFile(source)
            except NotElfError:
                return None
            addresses = [s.address for s in elf.functions.symbols if names.fullmatch(s.name)]
            if not addresses:
                return None
            path = stack.enter_context(_path_for_bpftrace(source))
            offsets = frozenset(filter(None, map(elf.offset_of, addresses)))
            return Functions(path, offsets, f"uprobe:{path}:{addresses[0]:#x}")

        libraries = [image.source for image in space.images if _THREAD_LIBRARY.search(image.path)]
        libraries.sort(key=lambda source: "pthread" not in source.readlink().name)
        for source in (*libraries, target.executable):
            if condition_waits := functions(source, _CONDITION_WAIT):
                yield ProbePoints(condition_waits, functions(target.executable, _LATCH_WAIT))
                return
    raise UnavailableError(f"{target.name} does not use glibc's threads; use a glibc build")


@contextmanager
def _path_for_bpftrace(source: Path) -> Iterator[str]:
    """Survives any character in the name, a container, and the file's replacement by an upgrade."""
    with source.open("rb") as file:
        yield f"/proc/{os.getpid()}/fd/{file.fileno()}"
