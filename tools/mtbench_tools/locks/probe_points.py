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
class ProbePoints:
    conditions: list[str]
    latches: list[str]


@contextmanager
def find(target: Target, space: AddressSpace) -> Iterator[ProbePoints]:
    """The uprobes are valid until the block is left."""
    with ExitStack() as stack:

        def uprobes(source: Path, functions: re.Pattern[str]) -> list[str]:
            try:
                symbols = ElfFile(source).functions.symbols
            except NotElfError:
                return []
            path = stack.enter_context(_path_for_bpftrace(target.pid, source))
            # By address, because glibc has several versions of a function under one name.
            addresses = {symbol.address for symbol in symbols if functions.fullmatch(symbol.name)}
            return [f"uprobe:{path}:{address:#x}" for address in sorted(addresses)]

        libraries = [image.source for image in space.images if _THREAD_LIBRARY.search(image.path)]
        conditions = [
            probe
            for source in libraries or [target.executable]
            for probe in uprobes(source, _CONDITION_WAIT)
        ]
        if not conditions:
            raise UnavailableError(f"{target.name} does not use glibc's threads; use a glibc build")
        yield ProbePoints(conditions, uprobes(target.executable, _LATCH_WAIT))


@contextmanager
def _path_for_bpftrace(pid: int, source: Path) -> Iterator[str]:
    """bpftrace looks a path up under the target's root, and has no way to escape one."""
    root = Path(f"/proc/{pid}/root")
    with source.open("rb") as file:
        # This one survives any character in the name, and the file's replacement by an upgrade.
        descriptor = f"/proc/{os.getpid()}/fd/{file.fileno()}"
        for path in (descriptor, str(source.readlink() if source.is_symlink() else source)):
            inside = root / path.lstrip("/")
            if re.fullmatch(r"[\w/.+-]+", path) and inside.exists() and inside.samefile(source):
                yield f"{root}{path}"
                return
    raise UnavailableError(f"bpftrace cannot reach {source.resolve()}; restart the server")
