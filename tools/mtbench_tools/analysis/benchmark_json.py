"""Reads Google Benchmark JSON: a file of --benchmark_out, or a folder without mtbench-run.json.

That format has only names, numbers and text. What else the tools need is worked out here, as it
held for the modes of the first release. A later mode needs no entry.
"""

from __future__ import annotations

import re
from pathlib import Path

from mtbench_tools.analysis import first_headlines
from mtbench_tools.analysis.json_files import Json
from mtbench_tools.analysis.runs import Case, Finding, Repetition, Run

_JUDGED_BY = {"cache": "items_per_second", "metadata": "p50_us", "recovery": "real_time"}
_TITLES = {
    "open_table_cliff_tables": "open-table cache",
    "definition_cliff_tables": "definition cache",
    "dictionary_cliff_tables": "dictionary caches",
    "open_files_cliff_tables": "InnoDB open files",
    "buffer_pool_cliff_tables": "buffer pool",
}


def read(document: Json, folder: Path | None, run: Run) -> None:
    for row in document["benchmarks"]:
        if row["run_type"] == "iteration" and not row["name"].endswith("/p99"):
            run.cases.setdefault(row["name"], _case(row)).repetitions.append(_repetition(row))
    for key, value in document["context"].items():
        if re.fullmatch(r"finding \d+", key):
            row, topic, text = value.split("\t", 2)
            run.findings.append(Finding(row, text, topic))
            if folder and topic == "Profiled" and row in run.cases:
                run.cases[row].profiles = _profiles(folder, text)
        elif re.fullmatch(r"warning \d+", key):
            run.warnings.append(value)
        elif re.fullmatch(r"skipped \d+", key):
            run.skipped.append(value.replace("\t", ": ", 1))
        else:
            run.context[key] = value
    run.titles = _TITLES
    run.headlines = list(first_headlines.of(run))


def _case(row: Json) -> Case:
    mode, *parts = row["name"].split("/")
    usual = "p99_us" if "target_per_second" in row else "items_per_second"
    return Case(
        row["name"],
        kind="/".join([mode, *(part for part in parts if ":" not in part)]),
        labels=dict(part.split(":", 1) for part in parts if ":" in part),
        judged_by=_JUDGED_BY.get(mode, usual) if parts and ":" not in parts[0] else usual,
        summarised=mode not in _JUDGED_BY and "/step:" not in row["name"],
        shortened=dict(part.split(":", 1) for part in row.get("label", "").split("/") if part),
        trial="/".join([mode, *(part for part in parts if ":" in part)]),
    )


def _repetition(row: Json) -> Repetition:
    figures = {key: float(value) for key, value in row.items() if isinstance(value, (int, float))}
    if "create" in row["name"].split("/")[:2]:
        figures.setdefault("tables_existing", 0)  # An interrupted one lacks it.
    return Repetition(
        figures, row.get("error_message", "failed") if row.get("error_occurred") else None
    )


def _profiles(folder: Path, text: str) -> list[Path]:
    """The text ends in the path of the first repetition's."""
    first = Path(text.splitlines()[-1]).name
    same = re.compile(rf"{re.escape(first)}(_repetition-\d+)?")
    return sorted(path for path in (folder / "profiles").glob("*") if same.fullmatch(path.name))
