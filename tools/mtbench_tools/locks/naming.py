"""Names a lock by its address."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from mtbench_tools import cpp_names
from mtbench_tools.folded import printable
from mtbench_tools.locks.address_space import AddressSpace
from mtbench_tools.locks.classify import Kind

Lock = tuple[Kind, int]

# How far into a lock the word that threads sleep on may be. In other kinds it comes first.
_WORD_OFFSETS = {Kind.RWLOCK: (8, 12), Kind.INNODB_LATCH: (0, 4, 8, 12)}
# glibc aligns the heaps of threads to this, and puts an arena's mutex right after a heap's header.
_HEAP_ALIGNMENT = 64 << 20
_HEAP_HEADER_SIZES = (32, 48)  # Before and from glibc 2.35.
_NAME_LINE = re.compile(r"^([0-9]{1,20})\t(.*\S)", re.MULTILINE)


def read_names(path: Path | None) -> dict[int, str]:
    """Reads ADDRESS<TAB>NAME lines. Names are a help, so a missing file or a bad line is none."""
    if path is None or not path.exists():
        return {}
    text = path.read_text(encoding="utf-8", errors="replace")
    return {int(address): printable(name) for address, name in _NAME_LINE.findall(text)}


def name_locks(
    locks: Iterable[Lock], space: AddressSpace, given: Mapping[int, str]
) -> dict[Lock, str]:
    """Names the locks that it can, by the first of these to apply.

    1. A variable that starts with the lock: LOCK_open.
    2. A given name.
    3. A variable that holds the lock further in: table_cache_manager+0x1c0.
    4. A variable that points to the lock: *dict_sys.
    5. The place of an allocator's lock: malloc arena.
    """
    pointers = space.pointer_variables()
    names: dict[Lock, str] = {}
    by_symbol: dict[Lock, tuple[str, str]] = {}  # The symbol, and a format for its readable name.
    for lock in set(locks):
        kind, address = lock
        if address == 0:
            continue
        starts = [address - offset for offset in _WORD_OFFSETS.get(kind, (0,))]
        image = space.image_at(address)
        variable = image.variable_at(address) if image else None
        if variable and variable.address in starts:
            by_symbol[lock] = (variable.name, "{}")
        elif name := _first(given, starts):
            names[lock] = name
        elif variable:
            by_symbol[lock] = (variable.name, f"{{}}+{address - variable.address:#x}")
        elif pointer := _first(pointers, starts):
            by_symbol[lock] = (pointer, "*{}")
        elif kind is Kind.MUTEX and is_malloc_arena(address):
            names[lock] = "malloc arena"

    readable = cpp_names.readable(symbol for symbol, _ in by_symbol.values())
    names.update({lock: form.format(readable[s]) for lock, (s, form) in by_symbol.items()})
    return names


def is_malloc_arena(address: int) -> bool:
    return address % _HEAP_ALIGNMENT in _HEAP_HEADER_SIZES


def _first(names: Mapping[int, str], addresses: Iterable[int]) -> str | None:
    return next((names[address] for address in addresses if address in names), None)
