"""A saved run, whichever file it came from."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from mtbench_tools.analysis.json_files import Json, read_json

# Keys of the context that say nothing about how a run was set up.
_NOT_SETTINGS = re.compile(
    r"date|load_avg|executable|command_line|caches|mhz_per_cpu|library_\w+|json_schema_version"
    r"|format_version"
)
_LEAST_DRAWS = 100


@dataclass
class Finding:
    row: str  # Or the case that it is about. Empty if it is about all.
    text: str
    topic: str = ""
    severity: str = "info"
    kind: str = ""
    facts: Json = field(default_factory=dict)  # Texts and numbers.
    details: list[Finding] = field(default_factory=list)
    apart: str = ""  # What tells its case from the others of a sweep.
    spread: str = ""  # Of a headline: how well it is known.
    is_answer: bool = False  # Of a headline: whether it is what somebody decides by.
    settings: list[str] = field(default_factory=list)  # Of an action: lines for my.cnf.


@dataclass
class Repetition:
    figures: dict[str, float]
    error: str | None = None

    def __post_init__(self) -> None:
        # Earlier releases saved a transaction that was never drawn as one that had failed.
        never_drawn = all(self.figures.get(k) == 0 for k in ("iterations", "rejected", "abandoned"))
        if never_drawn and self.error == "no run of it succeeded within --time":
            self.error = None


@dataclass
class Case:
    """All repetitions of one row."""

    name: str
    kind: str = ""  # Its mode and its phase.
    labels: dict[str, str] = field(default_factory=dict)
    judged_by: str = "items_per_second"
    summarised: bool = True  # False if it is one point of a curve or a table.
    repetitions: list[Repetition] = field(default_factory=list)
    series: list[Json] = field(default_factory=list)  # Of the first repetition.
    profiles: list[Path] = field(default_factory=list)
    shortened: dict[str, str] = field(default_factory=dict)  # For the labels that are paths.
    trial: str = ""  # The name under which the run's context has what is special to it.
    findings: list[Finding] = field(default_factory=list)  # Of the first repetition.
    warnings: list[str] = field(default_factory=list)  # Those given while it ran.
    doubts: list[str] = field(default_factory=list)  # Those of them that question its figures.
    statements: list[Json] = field(default_factory=list)  # The costliest first.

    @property
    def short_labels(self) -> dict[str, str]:
        return {key: self.shortened.get(key, value) for key, value in self.labels.items()}

    @property
    def short_name(self) -> str:
        labels = (f"{key}:{value}" for key, value in self.short_labels.items())
        return "/".join([self.kind, *labels]) if self.shortened else self.name

    @property
    def is_probe(self) -> bool:
        """A step of a search, which another search need not take."""
        return self.kind.startswith("capacity/")

    @property
    def is_rare(self) -> bool:
        """One transaction of a mix, drawn so seldom that chance decides its rate."""
        counts = self.values("iterations")
        is_part = self.kind.startswith("traffic/") and self.in_any("rejected") is not None
        return is_part and bool(counts) and min(counts) < _LEAST_DRAWS

    @property
    def operations(self) -> float:
        return max(1, sum(self.values("iterations")))

    @property
    def error(self) -> str | None:
        return next((each.error for each in self.repetitions if each.error), None)

    @property
    def busy_mark(self) -> str:
        """To stand after any figure of a case that other work on the machine may have slowed."""
        return " (busy machine)" if self.in_any("machine_busy") else ""

    @property
    def is_lower_bound(self) -> bool:
        """Whether any search ended before it had found the server's limit."""
        return any(self.values("capacity_is_lower_bound"))

    def in_any(self, metric: str) -> float | None:
        """From the first repetition that has it, whole or not."""
        return next((r.figures[metric] for r in self.repetitions if metric in r.figures), None)

    def values(self, metric: str) -> list[float]:
        """From the repetitions that are whole."""
        return [r.figures[metric] for r in self.repetitions if metric in r.figures and not r.error]

    def typical(self, metric: str) -> float | None:
        values = self.values(metric)
        return median(values) if values else None

    def milliseconds(self, metric: str) -> list[float]:
        return [micros / 1000 for micros in self.values(metric)]

    def course_of(self, metric: str) -> tuple[list[float], list[float]]:
        """From the series: seconds, and a time in milliseconds."""
        lines = [line for line in self.series if metric in line]
        return [line["elapsed_s"] for line in lines], [line[metric] / 1000 for line in lines]

    def paired_ratios(self, prefix: str) -> list[tuple[float, ...]]:
        """For each repetition of a pair's second side: the ratio, and the ends of its interval."""
        return list(zip(*(self.values(f"{prefix}ratio{end}") for end in ("", "_low", "_high"))))

    def find(self, kind: str) -> list[Finding]:
        return [each for top in self.findings for each in (top, *top.details) if each.kind == kind]

    def waits(self, kind: str = "locks") -> list[Json]:
        """For locks or io: microseconds for each operation, over all captures, longest first."""
        totals: dict[tuple[str, str], float] = defaultdict(float)
        for folder in self.profiles:
            if (folder / "locks.json").exists():
                for lock in read_json(folder / "locks.json").get(kind, []):
                    totals[lock["name"], lock["kind"]] += lock["total_us"]
        ranked = sorted(totals.items(), key=lambda item: -item[1])
        return [{"name": n, "kind": k, "us_per_op": us / self.operations} for (n, k), us in ranked]


@dataclass
class Run:
    label: str
    context: Json = field(default_factory=dict)  # Where a case differs, under "<case> <key>".
    cases: dict[str, Case] = field(default_factory=dict)
    titles: dict[str, str] = field(default_factory=dict)  # Of its metrics.
    setup: list[Finding] = field(default_factory=list)  # What was tested.
    headlines: list[Finding] = field(default_factory=list)
    trust: list[Finding] = field(default_factory=list)  # How far the answers hold.
    actions: list[Finding] = field(default_factory=list)  # The largest gain first.
    findings: list[Finding] = field(default_factory=list)  # Of the first repetition.
    warnings: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)

    @property
    def settings(self) -> dict[str, str]:
        return {k: str(v) for k, v in self.context.items() if not _NOT_SETTINGS.fullmatch(k)}

    @property
    def servers(self) -> list[str]:
        names = (name for key, name in self.context.items() if key.split(" ")[-1] == "server")
        return sorted(set(names))

    def settings_that_differ(self, *cases: Case) -> dict[str, list[str]]:
        def seen_by(case: Case) -> Run:
            parts = [(*key.rpartition(" ")[::2], value) for key, value in self.context.items()]
            owners = ("", case.trial)
            return Run("", {k: v for each in owners for owner, k, v in parts if owner == each})

        return differing_settings([seen_by(case) for case in cases])


def differing_settings(runs: list[Run]) -> dict[str, list[str]]:
    settings = [run.settings for run in runs]
    values = {
        key: [each.get(key, "-") for each in settings] for key in sorted(set().union(*settings))
    }
    return {key: each for key, each in values.items() if len(set(each)) > 1}
