"""Holds C++ files to the layers of CMakeLists.txt, and sees that each compiles by itself.

python3 tools/check_includes.py FILE...
"""

from __future__ import annotations

import json
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def direct_uses() -> dict[str, list[str]]:
    lines = re.findall(r"(?m)^add_part\((.*)\)$", (ROOT / "CMakeLists.txt").read_text())
    return {part: uses for part, *uses in map(str.split, lines)}


def _reach(part: str) -> set[str]:
    return {part}.union(*map(_reach, direct_uses()[part]))


def _part_of(file: Path) -> str | None:
    """None for main.cc, tests and benchmarks, which may use everything."""
    found = re.match(r"(?:src|include/mtbench)/(\w+)/", file.as_posix())
    return found[1] if found else None


def breaches(file: Path, text: str) -> Iterator[str]:
    part = _part_of(file)
    if part is None:
        return
    for header in re.findall(r'(?m)^\s*#\s*include\s*["<](.*)[">]', text):
        first, _, rest = header.partition("/")
        if first == "mtbench":
            if (used := rest.partition("/")[0]) not in _reach(part):
                yield f"{file}: {part} may not use {used}, as {header} does"
        elif first == ".." or first in direct_uses():
            if first != part or file.parts[0] != "src":
                yield f"{file}: {header} is private to the sources of its part"
        elif header.endswith("mysql.h") and part != "db":
            yield f"{file}: only db may use the connector"


def _compiler_for(part: str) -> list[str]:
    """The build's own command for that part, without its input and output."""
    for entry in json.loads((ROOT / "build/compile_commands.json").read_text()):
        if f"/mtbench_{part}.dir/" in entry["command"]:
            words = shlex.split(entry["command"])
            return words[: words.index("-o")]
    raise LookupError(f"build/ has no part {part}; run tools/setup --tests")


def _heads_a_source(file: Path) -> bool:
    """If so, compiling that source proves it too."""
    name = re.sub(r"^(src|include)/", "", file.as_posix())
    source = ROOT / "src" / Path(name.removeprefix("mtbench/")).with_suffix(".cc")
    return source.exists() and source.read_text().startswith(f'#include "{name}"')


def compile_alone(file: Path, part: str) -> str:
    """Gives the compiler's complaints. The build has each part as one unit, which hides them."""
    command = [*_compiler_for(part), "-w", "-O0", "-fsyntax-only", "-x", "c++", str(file)]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stderr


def main(files: list[Path]) -> int:
    complaints = [line for file in files for line in breaches(file, (ROOT / file).read_text())]
    sources = {file.stem for file in files if file.suffix == ".cc"}
    alone = {
        file: part
        for file in files
        if (part := _part_of(file)) and not (file.stem in sources and _heads_a_source(file))
    }
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        complaints += filter(None, pool.map(compile_alone, alone, alone.values()))
    for complaint in complaints:
        print(complaint, file=sys.stderr)
    return 1 if complaints else 0


if __name__ == "__main__":
    sys.exit(main([Path(name) for name in sys.argv[1:]]))
