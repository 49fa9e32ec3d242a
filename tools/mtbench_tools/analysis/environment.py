"""Starts an analysis tool under a Python that has its libraries."""

from __future__ import annotations

import os
import subprocess
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from mtbench_tools.entry import run
from mtbench_tools.errors import UnavailableError

# tools/setup makes the first, beside tools/. The package's dependencies go into the second.
_OTHER_PYTHONS = (Path(__file__).parents[3] / ".venv/bin/python", Path("/usr/bin/python3"))


def run_with_libraries(tool: str, libraries: list[str]) -> int:
    def main(argv: list[str]) -> None:
        if not all(find_spec(library) for library in libraries):
            python = _find_python(libraries)
            os.execv(python, [str(python), *sys.argv])
        import_module(f"mtbench_tools.analysis.{tool}").main(argv)

    return run(tool, main)


def _find_python(libraries: list[str]) -> Path:
    trial = "import importlib.util as u, sys; sys.exit(not all(map(u.find_spec, sys.argv[1:])))"
    for python in _OTHER_PYTHONS:
        if os.access(python, os.X_OK) and subprocess.call([python, "-c", trial, *libraries]) == 0:
            return python
    packages = " ".join(f"python3-{library}" for library in libraries)
    raise UnavailableError(
        f"libraries are missing; run tools/setup, or: apt-get install {packages}"
    )
