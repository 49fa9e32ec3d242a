"""Where a process has loaded its program and libraries."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from mtbench_tools.elf import ElfFile, NotElfError, Symbol

# The mapping of a file's first page: its range, and its path.
_FIRST_PAGE = re.compile(r"^(\w+)-(\w+) r..p 0+ \S+ \d+ +(/.*?)(?: \(deleted\))?$", re.MULTILINE)
_LIBRARY = re.compile(r"\.so(\.[0-9][^/]*)?$")  # A version may hold letters: libaio.so.1t64.0.2


@dataclass(frozen=True)
class Image:
    """A loaded ELF file. Its methods take and give addresses in the process."""

    path: str  # As the process sees it.
    source: Path  # Opens it from here, even if it is deleted or in a container.
    elf: ElfFile
    bias: int

    def function_at(self, address: int) -> Symbol | None:
        return self._moved(self.elf.functions.at(address - self.bias))

    def variable_at(self, address: int) -> Symbol | None:
        return self._moved(self.elf.variables.at(address - self.bias))

    def read(self, address: int, size: int) -> bytes:
        return self.elf.read(address - self.bias, size)

    def _moved(self, symbol: Symbol | None) -> Symbol | None:
        return symbol._replace(address=symbol.address + self.bias) if symbol else None


class AddressSpace:
    """Remembers every image it has seen, so addresses resolve after the process has gone."""

    def __init__(self, pid: int) -> None:
        self._process = Path(f"/proc/{pid}")
        self._images: dict[tuple[int, str], Image] = {}
        self.refresh()

    @property
    def images(self) -> list[Image]:
        """The newest first, because an exec puts new images where old ones were."""
        return list(reversed(self._images.values()))

    @property
    def program(self) -> Image | None:
        return next((image for image in self.images if not _LIBRARY.search(image.path)), None)

    def refresh(self) -> None:
        try:
            maps = os.fsdecode((self._process / "maps").read_bytes())
        except (FileNotFoundError, ProcessLookupError):
            return
        for first, last, path in _FIRST_PAGE.findall(maps):
            start, end = int(first, 16), int(last, 16)
            if (start, path) in self._images:
                continue
            source = self._process / "map_files" / f"{start:x}-{end:x}"
            with suppress(NotElfError, OSError):  # A data file, or unmapped since.
                if source.is_file():
                    elf = ElfFile(source, self._process / "root/usr/lib/debug")
                    self._images[start, path] = Image(path, source, elf, start - elf.extent.start)

    def image_at(self, address: int) -> Image | None:
        return next((i for i in self.images if address - i.bias in i.elf.extent), None)

    def pointer_variables(self) -> dict[int, str]:
        """Maps an address to the global variable that now points to it, if the process lives."""
        pointers = {}
        with suppress(OSError), (self._process / "mem").open("rb", buffering=0) as memory:
            for image in self.images:
                for variable in image.elf.variables.symbols:
                    if variable.size == 8:
                        with suppress(OSError):
                            value = os.pread(memory.fileno(), 8, image.bias + variable.address)
                            pointers[int.from_bytes(value, "little")] = variable.name
        return pointers
