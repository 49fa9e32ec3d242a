"""Holds all C++ files to the layers of CMakeLists.txt, and sees that the given ones compile alone.

python3 tools/check_includes.py [FILE...]
"""

from __future__ import annotations

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[1]
# Precompiled. A file gets the first of these headers that it includes anyway.
_BUNDLES = (
    "mtbench/experiment/case.h",
    "mtbench/trial/trial.h",
    "mtbench/catalog/spec.h",
    "mtbench/db/connection.h",
    "mtbench/base/text.h",
)


def direct_uses() -> dict[str, list[str]]:
    lines = re.findall(r"(?m)^add_part\((.*)\)$", (ROOT / "CMakeLists.txt").read_text())
    return {part: uses for part, *uses in map(str.split, lines)}


def _reach(part: str) -> set[str]:
    return {part}.union(*map(_reach, direct_uses()[part]))


def _part_of(file: Path) -> str | None:
    """None for main.cc, tests and benchmarks, which may use everything."""
    found = re.match(r"(?:src|include/mtbench)/(\w+)/", file.as_posix())
    return found[1] if found else None


def _includes(text: str) -> list[str]:
    return re.findall(r'(?m)^\s*#\s*include\s*["<](.*)[">]', text)


def breaches(file: Path, text: str) -> Iterator[str]:
    part = _part_of(file)
    if part is None:
        return
    for header in _includes(text):
        first, _, rest = header.partition("/")
        if first == "mtbench":
            if (used := rest.partition("/")[0]) not in _reach(part):
                yield f"{file}: {part} may not use {used}, as {header} does"
        elif first == ".." or first in direct_uses():
            if first != part or file.parts[0] != "src":
                yield f"{file}: {header} is private to the sources of its part"
        elif header.endswith("mysql.h") and part != "db":
            yield f"{file}: only db may use the connector"


@cache
def _compiler_for(part: str) -> list[str]:
    """With the folders and definitions of that part. Clang is the quicker at this."""
    clang = shutil.which("clang++-22")
    for entry in json.loads((ROOT / "build/compile_commands.json").read_text()):
        if f"/mtbench_{part}.dir/" in entry["command"]:
            words = shlex.split(entry["command"])
            program = [clang, "-fpch-instantiate-templates"] if clang else words[:1]
            return [*program, *words[1 : words.index("-o")], "-w", "-O0"]
    raise LookupError(f"build/ has no part {part}; run tools/setup --tests")


@cache
def _all_includes(file: Path) -> frozenset[str]:
    direct = _includes((ROOT / file).read_text())
    ours = (Path(top, name) for name in direct for top in ("src", "include"))
    return frozenset(direct).union(*(_all_includes(h) for h in ours if (ROOT / h).is_file()))


def _bundle_for(file: Path) -> str:
    return next(filter(_all_includes(file).__contains__, _BUNDLES), "")


def _precompile(bundle: str, folder: str) -> Path:
    header = Path(folder, f"bundle{_BUNDLES.index(bundle)}.h")
    header.write_text(f"#include <{bundle}>\n")
    subprocess.run([*_compiler_for("sql"), "-x", "c++-header", str(header)], check=True)
    return header


def _is_proven_by(file: Path, files: list[Path]) -> bool:
    """A header is, by a source that begins with it and gets no help that it would not."""
    name = re.sub(r"^(src|include)/", "", file.as_posix())
    source = Path("src", name.removeprefix("mtbench/")).with_suffix(".cc")
    return (
        source in files
        and (ROOT / source).read_text().startswith(f'#include "{name}"')
        and _bundle_for(file) == _bundle_for(source)
    )


def compile_alone(file: Path, part: str, precompiled: Path | None = None) -> str:
    """Gives the compiler's complaints. The build has each part as one unit, which hides them."""
    command = [*_compiler_for(part), "-fsyntax-only", "-x", "c++", str(file)]
    if precompiled:
        command += ["-include", str(precompiled)]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stderr


def main(files: list[Path]) -> int:
    ours = [*ROOT.glob("src/**/*.cc"), *ROOT.glob("src/**/*.h"), *ROOT.glob("include/**/*.h")]
    complaints = [line for f in ours for line in breaches(f.relative_to(ROOT), f.read_text())]
    parts = {f: part for f in files if (part := _part_of(f)) and not _is_proven_by(f, files)}
    bundles = [_bundle_for(file) for file in parts]
    with TemporaryDirectory() as folder, ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        jobs = {bundle: pool.submit(_precompile, bundle, folder) for bundle in set(bundles) - {""}}
        headers = {bundle: job.result() for bundle, job in jobs.items()}
        complaints += pool.map(compile_alone, parts, parts.values(), map(headers.get, bundles))
    for complaint in filter(None, complaints):
        print(complaint, file=sys.stderr)
    return 1 if any(complaints) else 0


if __name__ == "__main__":
    sys.exit(main([Path(name) for name in sys.argv[1:]]))
