"""Reads mtbench-run.json, the typed record of a run."""

from __future__ import annotations

from pathlib import Path

from mtbench_tools.analysis.json_files import Json
from mtbench_tools.analysis.runs import Case, Finding, Repetition, Run

NAME = "mtbench-run.json"


def read(document: Json, folder: Path | None, run: Run) -> None:
    run.context = {**document["machine"], **document["context"]}
    run.titles = {name: metric["title"] for name, metric in document["metrics"].items()}
    for trial in document["trials"]:
        for key, value in trial["context"].items():
            run.context.setdefault(f"{trial['name']} {key}", value)
        for row in trial["rows"]:
            _add_row(row, trial, folder, run)
        if trial["repetition"] == 0:
            for owner in (*trial["rows"], trial):
                for each in owner["findings"]:
                    target = run.setup if each.get("setup") else run.findings
                    target.append(_finding(owner["name"], each))
    run.findings += [_finding("", each) for each in document["over_all_cases"]]
    run.headlines = [_finding(each["row"], each) for each in document["headlines"]]
    run.trust = [_finding(each["row"], each) for each in document.get("trust", [])]
    run.actions = [_finding("", each) for each in document.get("actions", [])]
    run.warnings = list(document["warnings"])
    run.skipped = [f"{each['name']}: {each['reason']}" for each in document["skipped"]]


def _add_row(row: Json, trial: Json, folder: Path | None, run: Run) -> None:
    kind = "/".join(filter(None, (row["mode"], row["phase"])))
    case = run.cases.setdefault(
        row["name"],
        Case(row["name"], kind, dict(row["labels"]), row["judged_by"], row["summarised"]),
    )
    case.shortened, case.trial = dict(row.get("short_labels", {})), trial["name"]
    case.findings = case.findings or [_finding(row["name"], each) for each in row["findings"]]
    case.warnings += [each for each in trial.get("warnings", []) if each not in case.warnings]
    case.doubts = case.doubts or [each["text"] for each in row.get("doubts", [])]
    case.statements = case.statements or row.get("statements", [])
    figures = {name: float(value) for name, value in row["figures"].items()}
    case.repetitions.append(Repetition(figures, row.get("error")))
    if folder and "profile" in row:
        paths = row.get("profiles", [row["profile"]])
        case.profiles += [folder / "profiles" / Path(path).name for path in paths]


def _finding(row: str, finding: Json) -> Finding:
    return Finding(
        row,
        finding["text"],
        finding["topic"],
        finding["severity"],
        finding["kind"],
        {name: v["value"] if isinstance(v, dict) else v for name, v in finding["facts"].items()},
        [_finding(row, each) for each in finding.get("details", [])],
        apart=finding.get("case", ""),
        spread=finding.get("spread", ""),
        is_answer=finding.get("is_answer", False),
        settings=finding.get("settings", []),
    )
