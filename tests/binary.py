"""Runs the real binary, and reads what it wrote."""

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from servers import ROOT, program

CONNECTORS = {"mariadb": ROOT / "build/mtbench", "mysql": ROOT / "build-oracle/mtbench"}


def _path():
    return f"{program('mariadb').parent}:{os.environ['PATH']}"


def strict_json(text):
    def refuse(constant):
        raise ValueError(f"{constant} is not JSON")

    return json.loads(text, parse_constant=refuse)


@dataclass
class Outcome:
    status: int
    out: str
    err: str
    document: dict

    @property
    def rows(self):
        """Without the tails and the aggregates."""
        return [
            row
            for row in self.document["benchmarks"]
            if row["run_type"] == "iteration" and not row["name"].endswith("/p99")
        ]

    @property
    def row(self):
        (only,) = self.rows
        return only

    @property
    def context(self):
        return self.document["context"]

    def phase(self, name):
        (only,) = (row for row in self.rows if row["name"].split("/")[1] == name)
        return only


class Running:
    def __init__(
        self, *flags, connector="mariadb", env=None, wrapper=(), with_results=True, **options
    ):
        if connector == "mysql":
            program("mysql")  # Its library comes with the server.
        self._folder = tempfile.TemporaryDirectory()
        self._json = Path(self._folder.name) / "result.json"
        self._json.parent.chmod(0o777)
        command = [
            *wrapper,
            CONNECTORS.get(connector, connector),
            *[f"--benchmark_out={self._json}"] * with_results,
            *flags,
        ]
        self.process = subprocess.Popen(
            [str(word) for word in command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            env={**os.environ, "PATH": _path(), **(env or {})},
            start_new_session=True,
            **options,
        )

    def finish(self, status=0, typed=None):
        try:
            out, err = self.process.communicate(typed, timeout=240)
        finally:
            self.process.kill()
        assert status is None or self.process.returncode == status, out + err
        with self._folder:
            document = strict_json(self._json.read_bytes()) if self._json.exists() else None
        return Outcome(self.process.returncode, out, err, document)


def mtbench(*flags, status=0, typed=None, **options):
    """A string is split at its spaces. The items of a list or a tuple are kept whole."""
    return start(*flags, **options).finish(status, typed)


def start(*flags, **options):
    words = []
    for flag in flags:
        words += (
            flag.split()
            if isinstance(flag, str)
            else flag
            if isinstance(flag, (list, tuple))
            else [flag]
        )
    return Running(*words, **options)


def on(server, *flags, run=mtbench, **options):
    """Against a test's server, with the connector of its own maker."""
    options.setdefault("connector", server.flavor)
    return run(server.flags, *flags, **options)


def tool(name, *arguments, status=0):
    command = [sys.executable, ROOT / "tools" / name, *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr
