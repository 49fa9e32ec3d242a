"""Reads what mtbench saved."""

from __future__ import annotations

import json
import os
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Any

from mtbench_tools.errors import UsageError

Json = dict[str, Any]

FORMAT_VERSION = 1
_MAX_BYTES = 256 << 20
# Only a phase's last interval is under a second. The rates of a sliver would draw a false spike.
_SLIVER_SECONDS = 0.5
# Keys of the context that say nothing about how a run was set up.
_NOT_SETTINGS = re.compile(
    r"(finding|warning|skipped) \d+|date|load_avg|executable|command_line|caches|mhz_per_cpu"
    r"|library_\w+|json_schema_version|format_version"
)


@dataclass
class Case:
    """All repetitions of one row."""

    name: str
    rows: list[Json] = field(default_factory=list)
    series: list[Json] = field(default_factory=list)  # Of the first repetition.
    profiles: list[Path] = field(default_factory=list)

    @property
    def mode(self) -> str:
        return self.name.split("/")[0]

    @property
    def phase(self) -> str:
        return "/".join(part for part in self.name.split("/")[1:] if ":" not in part)

    @property
    def kind(self) -> str:
        return "/".join(filter(None, (self.mode, self.phase)))

    @property
    def labels(self) -> dict[str, str]:
        return dict(part.split(":", 1) for part in self.name.split("/") if ":" in part)

    @property
    def error(self) -> str | None:
        failed = (row.get("error_message", "failed") for row in self.rows if _failed(row))
        return next(failed, None)

    @property
    def busy_mark(self) -> str:
        """To stand after any figure of a case that other work on the machine may have slowed."""
        return " (busy machine)" if any(row.get("machine_busy") for row in self.rows) else ""

    def values(self, counter: str) -> list[float]:
        """From the repetitions that are whole."""
        return [float(row[counter]) for row in self.rows if counter in row and not _failed(row)]

    def typical(self, counter: str) -> float | None:
        values = self.values(counter)
        return median(values) if values else None

    def waits(self) -> list[Json]:
        """Lock waits, longest first, in microseconds for each operation, over the repetitions."""
        totals: dict[tuple[str, str], float] = defaultdict(float)
        for folder in self.profiles:
            if (folder / "locks.json").exists():
                for lock in _read_json(folder / "locks.json")["locks"]:
                    totals[lock["name"], lock["kind"]] += lock["total_us"]
        operations = max(1, sum(self.values("iterations")))
        ranked = sorted(totals.items(), key=lambda item: -item[1])
        return [{"name": n, "kind": k, "us_per_op": us / operations} for (n, k), us in ranked]


@dataclass
class Run:
    label: str
    context: Json
    cases: dict[str, Case]

    @property
    def settings(self) -> dict[str, str]:
        return {k: str(v) for k, v in self.context.items() if not _NOT_SETTINGS.fullmatch(k)}

    @property
    def servers(self) -> list[str]:
        """A case on another server than the first has a key of its own."""
        names = (name for key, name in self.context.items() if key.split(" ")[-1] == "server")
        return sorted(set(names))

    def notes(self, kind: str) -> list[list[str]]:
        """The context's numbered entries of a kind, each split into its fields."""
        keys = sorted(key for key in self.context if re.fullmatch(rf"{kind} \d+", key))
        return [self.context[key].split("\t", 2) for key in keys]


def load(path: Path) -> Run:
    """`path` is a folder of --out, or a file of --benchmark_out."""
    file = path / "result.json" if path.is_dir() else path
    document = _read_json(file)
    try:
        run = Run(os.fsencode(path).decode(errors="replace"), dict(document["context"]), {})
        if int(run.context["format_version"]) > FORMAT_VERSION:
            raise UsageError(f"{file} comes from a later mtbench; use that release's tools")
        for row in document["benchmarks"]:
            if row["run_type"] == "iteration" and not row["name"].endswith("/p99"):
                run.cases.setdefault(row["name"], Case(row["name"])).rows.append(row)
    except (KeyError, TypeError, ValueError) as error:
        raise UsageError(f"{file} is not a result of mtbench ({error!r})") from None
    _add_series(run, file.with_name("series.jsonl") if path.is_dir() else None)
    for key, folder in sorted(run.context.items()):
        if path.is_dir() and key.startswith("finding "):
            _add_profile(run, path, *folder.split("\t", 2))
    return run


def differing_settings(runs: list[Run]) -> dict[str, list[str]]:
    keys = sorted({key for run in runs for key in run.settings})
    values = {key: [run.settings.get(key, "-") for run in runs] for key in keys}
    return {key: each for key, each in values.items() if len(set(each)) > 1}


def _failed(row: Json) -> bool:
    return bool(row.get("error_occurred"))


def _read_json(file: Path) -> Json:
    try:
        if file.stat().st_size > _MAX_BYTES:
            raise UsageError(f"{file} is over the limit of {_MAX_BYTES >> 20} MiB")
        document: Json = json.loads(file.read_bytes())
    except OSError as error:
        raise UsageError(f"cannot read {file}: {error.strerror}; give a folder of --out") from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{file} is not JSON: {error}") from None
    return document


def _add_series(run: Run, file: Path | None) -> None:
    if file is None or not file.exists():
        return
    for line in file.read_text(encoding="utf-8-sig", errors="replace").splitlines():
        with suppress(ValueError):  # A killed run can leave half a line.
            interval = json.loads(line)
            if interval["name"] in run.cases and interval["repetition"] == 0:
                series = run.cases[interval["name"]].series
                if not series or interval["interval_s"] > _SLIVER_SECONDS:
                    series.append(interval)


def _add_profile(run: Run, folder: Path, row: str, topic: str, text: str) -> None:
    if topic == "Profiled" and row in run.cases:
        first = Path(text.splitlines()[-1]).name
        found = (folder / "profiles").glob("*")
        same = re.compile(rf"{re.escape(first)}(_repetition-\d+)?")
        run.cases[row].profiles = sorted(path for path in found if same.fullmatch(path.name))
