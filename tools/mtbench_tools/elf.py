"""Reads symbols and code from a 64-bit little-endian ELF file."""

from __future__ import annotations

import bisect
import mmap
import struct
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

_MAGIC = b"\x7fELF\x02\x01"
_PT_LOAD, _PT_NOTE = 1, 4
_SHT_SYMTAB, _SHT_DYNSYM = 2, 11
_STT_OBJECT, _STT_FUNC = 1, 2
_BUILD_ID_NOTE = struct.pack("<III4s", 4, 20, 3, b"GNU")

_SET_FRAME_POINTER = b"\x48\x89\xe5"  # mov %rsp,%rbp
_PROLOGUE_BYTES = 64
_SMALLEST_WITH_FRAME = 96  # Smaller functions are often leaves, which need no frame either way.


class NotElfError(Exception):
    """The file is something else, such as a script."""


class Symbol(NamedTuple):
    address: int
    size: int
    name: str


class _Segment(NamedTuple):
    kind: int
    offset: int
    address: int
    file_size: int
    memory_size: int


class SymbolTable:
    def __init__(self, symbols: set[Symbol]) -> None:
        # Of aliases, `at` finds the last. The shortest is the public one: fsync, not __GI_fsync.
        self.symbols = sorted(symbols, key=lambda s: (s.address, -len(s.name), s.name))
        self._starts = [symbol.address for symbol in self.symbols]

    def at(self, address: int) -> Symbol | None:
        """The symbol that covers `address`. In a stripped file the nearest one often does not."""
        index = bisect.bisect_right(self._starts, address) - 1
        if index >= 0 and address < self._starts[index] + self.symbols[index].size:
            return self.symbols[index]
        return None


class ElfFile:
    """Stays readable after the file is deleted. Addresses are the link-time ones."""

    def __init__(self, path: Path, debug_root: Path = Path("/usr/lib/debug")) -> None:
        with path.open("rb") as file:
            if file.read(len(_MAGIC)) != _MAGIC:
                raise NotElfError(path)
            self._data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self._debug_root = debug_root
        segments_at, sections_at = struct.unpack_from("<QQ", self._data, 32)
        segments, sections = struct.unpack_from("<H2xH", self._data, 56)
        self._segments = [_Segment(*r) for r in self._rows("<I4xQQ8xQQ8x", segments_at, segments)]
        self._sections = list(self._rows("<4xI16xQQI20x", sections_at, sections))
        self._loaded = [segment for segment in self._segments if segment.kind == _PT_LOAD]

    @property
    def extent(self) -> range:
        """The addresses that the file takes up in memory, its zeroed variables included."""
        first, last = self._loaded[0], self._loaded[-1]
        return range(first.address - first.offset, last.address + last.memory_size)

    @cached_property
    def functions(self) -> SymbolTable:
        return self._table(_STT_FUNC)

    @cached_property
    def variables(self) -> SymbolTable:
        return self._table(_STT_OBJECT)

    @property
    def is_stripped(self) -> bool:
        """Whether only what it exports has a name."""
        has_table = any(kind == _SHT_SYMTAB for kind, *_ in self._sections)
        return not has_table and self._debug_file() is None

    @cached_property
    def has_frame_pointers(self) -> bool:
        """Whether most functions set one up, in x86-64 code."""
        has_frame = [
            _SET_FRAME_POINTER in self.read(function.address, _PROLOGUE_BYTES)
            for function in self.functions.symbols
            if function.size >= _SMALLEST_WITH_FRAME and ".cold" not in function.name
        ]
        return 2 * sum(has_frame) > len(has_frame)

    def offset_of(self, address: int) -> int | None:
        for segment in self._loaded:
            if 0 <= address - segment.address < segment.file_size:
                return segment.offset + address - segment.address
        return None

    def read(self, address: int, size: int) -> bytes:
        offset = self.offset_of(address)
        return b"" if offset is None else self._data[offset : offset + size]

    def _rows(self, layout: str, offset: int, count: int) -> Iterator[tuple[int, ...]]:
        size = struct.calcsize(layout)
        return struct.iter_unpack(layout, self._data[offset : offset + count * size])

    def _table(self, kind: int) -> SymbolTable:
        symbols = set(self._symbols(kind))
        if debug_file := self._debug_file():
            symbols.update(debug_file._symbols(kind))
        return SymbolTable(symbols)

    def _symbols(self, kind: int) -> Iterator[Symbol]:
        for section_kind, offset, length, link in self._sections:
            if section_kind not in (_SHT_SYMTAB, _SHT_DYNSYM):
                continue
            strings = self._sections[link][1]
            for name, info, section, address, size in self._rows("<IBxHQQ", offset, length // 24):
                if info & 0xF == kind and section and size:
                    text = self._data[strings + name : self._data.find(b"\0", strings + name)]
                    yield Symbol(address, size, text.decode(errors="replace"))

    def _debug_file(self) -> ElfFile | None:
        """The symbols that a distribution stripped off, if their package is installed."""
        for segment in self._segments:
            if segment.kind == _PT_NOTE:
                notes = self._data[segment.offset : segment.offset + segment.file_size]
                build_id = notes.partition(_BUILD_ID_NOTE)[2][:20].hex()
                path = self._debug_root / ".build-id" / build_id[:2] / f"{build_id[2:]}.debug"
                if build_id and path.is_file():
                    return ElfFile(path)
        return None
