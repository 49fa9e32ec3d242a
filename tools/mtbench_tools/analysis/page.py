"""What the report says, and in which order."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import jinja2

from mtbench_tools.analysis import charts, numbers
from mtbench_tools.analysis.runs import Case, Finding, Run, differing_settings

# Title, figure, and what the figure is divided by.
_COLUMNS = (
    ("operations", "iterations", 1),
    ("per second", "items_per_second", 1),
    ("p50 (ms)", "p50_us", 1000),
    ("p99 (ms)", "p99_us", 1000),
    ("syncs/op", "syncs_per_op", 1),
    ("misses/op", "cache_misses_per_op", 1),
    ("errors", "errors", 1),
    ("other work (% CPU)", "foreign_cpu_share", 0.01),
)


@dataclass
class Answer:
    headline: Finding
    doubts: list[str]  # What may have touched its figures.


@dataclass
class Staircase:
    steps: list[Finding]
    remarks: list[Finding]  # On the cures that are no step.

    def percent(self, tenants: float | str) -> float:
        """Of the longest bar. An open range has no number."""
        ends = (step.facts["most_tenants"] or step.facts["tenants"] for step in self.steps)
        return 100 * float(tenants or 0) / float(max(1, *ends))


def _is_beside(finding: Finding, staircase: Finding) -> bool:
    return finding.row == staircase.row and finding.kind in ("passed_over", "untried")


@dataclass
class Section:
    """The part of the page for one run."""

    run: Run

    @property
    def tested(self) -> dict[str, list[str]]:
        texts: dict[str, dict[str, None]] = defaultdict(dict)
        for finding in self.run.setup:
            texts[finding.topic][finding.text] = None
        # Earlier releases did not say which of their findings are of the set-up.
        known = texts or {"Server": {", ".join(self.run.servers) or "None was reached": None}}
        return {topic: list(each) for topic, each in known.items()}

    @property
    def answers(self) -> list[Answer]:
        """What somebody decides by. A run without such headlines has all of its own."""
        leading = [Answer(each, []) for each in self.run.headlines if each.is_answer]
        return leading or self._others

    @property
    def also_measured(self) -> list[Answer]:
        return [Answer(each.headline, []) for each in self._others if self.run.trust]

    @property
    def _others(self) -> list[Answer]:
        """A doubt stands once, at the first headline that it touches in a case."""
        answers, said = [], set()
        for headline in sorted(self.run.headlines, key=self._place_of):
            if headline.is_answer:
                continue
            case = self.run.cases[headline.row]
            caveats = [
                ": ".join(filter(None, (each.topic, each.text)))
                for each in case.findings
                if each.severity == "caveat"
            ]
            doubts = [(case.name, each) for each in caveats]
            doubts += [(case.trial, each) for each in case.warnings]
            answers.append(Answer(headline, [each[1] for each in doubts if each not in said]))
            said.update(doubts)
        return answers

    def _place_of(self, headline: Finding) -> int:
        leading = ("capacity", "tune")
        kind = self.run.cases[headline.row].kind
        return leading.index(kind) if kind in leading else len(leading)

    @property
    def doubts(self) -> list[str]:
        """Those about the rows that somebody decides by."""
        rows = (self.run.cases[each.row] for each in self.run.headlines if each.is_answer)
        return list(dict.fromkeys(doubt for row in rows for doubt in row.doubts))

    @property
    def other_warnings(self) -> list[str]:
        shown = {doubt for answer in self.answers for doubt in answer.doubts} | set(self.doubts)
        return [warning for warning in self.run.warnings if warning not in shown]

    @property
    def staircases(self) -> list[Staircase]:
        return [
            Staircase(each.details, [f for f in self.run.findings if _is_beside(f, each)])
            for each in self.run.findings
            if each.kind == "staircase"
        ]

    @property
    def loads(self) -> list[Case]:
        """The rows that say where the time of their transactions went."""
        return [case for case in self.run.cases.values() if case.find("transactions")]

    @property
    def queries(self) -> list[tuple[Case, str]]:
        """The slowest first."""
        found = [(case, sql.text) for case in self.run.cases.values() for sql in case.find("sql")]
        return sorted(found, key=lambda query: -(query[0].typical("p50_us") or float("inf")))

    @property
    def notes(self) -> list[tuple[str, list[Finding]]]:
        findings = (each for each in self.run.findings if each.kind != "sql")
        return [(row, list(found)) for row, found in groupby(findings, key=lambda each: each.row)]


def render(runs: list[Run]) -> str:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    environment.filters["over"] = lambda value, unit: numbers.plain(value and value / unit)
    environment.filters["sentence"] = lambda text: text[:1].upper() + text[1:]
    template = Path(__file__).with_name("page.html.j2").read_text(encoding="utf-8")
    return environment.from_string(template).render(
        sections=[Section(run) for run in runs],
        pictures=charts.draw(runs),
        columns=_COLUMNS,
        differing=differing_settings(runs),
    )
