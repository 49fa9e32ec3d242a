"""Finds and reads what mtbench saved."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from pathlib import Path

from mtbench_tools.analysis import benchmark_json, run_file
from mtbench_tools.analysis.json_files import read_json
from mtbench_tools.analysis.runs import Run
from mtbench_tools.errors import UsageError

_FORMAT_VERSION = 1
# Only a phase's last interval is under a second. The rates of a sliver would draw a false spike.
_SLIVER_SECONDS = 0.5


def load(path: Path) -> Run:
    """`path` is a folder of --out, or a file of --benchmark_out."""
    folder = path if path.is_dir() else None
    file = path
    if folder:
        file = folder / (run_file.NAME if (folder / run_file.NAME).exists() else "result.json")
    document = read_json(file)
    run = Run(os.fsencode(path).decode(errors="replace"))
    try:
        is_typed = "trials" in document
        if int((document if is_typed else document["context"])["format_version"]) > _FORMAT_VERSION:
            raise UsageError(f"{file} comes from a later mtbench; use that release's tools")
        (run_file.read if is_typed else benchmark_json.read)(document, folder, run)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise UsageError(f"{file} is not a result of mtbench ({error!r})") from None
    if folder and (folder / "series.jsonl").exists():
        _add_series(run, folder / "series.jsonl")
    return run


def _add_series(run: Run, file: Path) -> None:
    for line in file.read_text(encoding="utf-8-sig", errors="replace").splitlines():
        with suppress(ValueError):  # A killed run can leave half a line.
            interval = json.loads(line)
            if interval["name"] in run.cases and interval["repetition"] == 0:
                series = run.cases[interval["name"]].series
                if interval.get("elapsed_s") == interval["interval_s"]:
                    series.clear()  # The phase starts, or starts over.
                if not series or interval["interval_s"] > _SLIVER_SECONDS:
                    series.append(interval)
