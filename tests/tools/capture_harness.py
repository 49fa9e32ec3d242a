"""Drives the real capture tools and the planted program."""

from __future__ import annotations

import json
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

TOOLS = Path(__file__).resolve().parents[2] / "tools"


def run_tool(
    tool: str | Path, *arguments: object, env: Mapping[str, str] | None = None, timeout: float = 120
) -> subprocess.CompletedProcess[str]:
    argv = [sys.executable, str(TOOLS / tool), *map(str, arguments)]
    return subprocess.run(
        argv, capture_output=True, text=True, timeout=timeout, env=env, check=False
    )


def stand_in(folder: Path, program: str, script: str) -> dict[str, str]:
    """An environment in which `program` is a bash script. The script finds the true one in REAL."""
    real = shlex.quote(shutil.which(program) or "false")
    (folder / program).write_text(f"#!/bin/bash\nREAL={real}\n{script}\n")
    (folder / program).chmod(0o755)
    return {**os.environ, "PATH": f"{folder}:{os.environ['PATH']}"}


def read_json(path: Path) -> Any:
    return json.loads(path.read_text())


def svg_texts(svg: str) -> list[str]:
    """Every label and tooltip. The document must be well-formed."""
    elements = ElementTree.fromstring(svg).iter()
    return [e.text or "" for e in elements if e.tag.endswith(("}text", "}title"))]


class Dialogue:
    """A child that answers each line with a line."""

    def __init__(self, process: subprocess.Popen[str]) -> None:
        self.process = process
        assert self._hear() == "ready"

    def say(self, line: str) -> str:
        print(line, file=self.process.stdin, flush=True)
        return self._hear()

    def _hear(self) -> str:
        assert self.process.stdout is not None
        return str(self.process.stdout.readline()).rstrip("\n")


class Planted(Dialogue):
    def run(self, mode: str, seconds: float) -> Any:
        """Returns the program's own measurements."""
        return json.loads(self.say(f"{mode} {seconds}"))


class Capture(Dialogue):
    @contextmanager
    def window(self) -> Iterator[None]:
        assert self.say("start") == "started"
        yield
        assert self.say("stop") == "stopped"

    def finish(self) -> tuple[int, str]:
        """Closes the tool's input. Returns its exit status and its complaints."""
        output, errors = self.process.communicate(timeout=120)
        assert output == ""
        return self.process.returncode, errors


@contextmanager
def controlled(tool: str, planted: Planted, out: Path, *extra: object) -> Iterator[Capture]:
    arguments = ["--pid", planted.process.pid, "--out", out, "--controlled", *extra]
    argv = [sys.executable, str(TOOLS / tool), *map(str, arguments)]
    pipe = subprocess.PIPE
    with subprocess.Popen(argv, stdin=pipe, stdout=pipe, stderr=pipe, text=True) as process:
        try:
            yield Capture(process)
        finally:
            process.kill()
