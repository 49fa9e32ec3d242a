"""The cases of several runs, with names that tell them apart."""

from __future__ import annotations

from dataclasses import dataclass

from mtbench_tools.analysis.runs import Case, Run


@dataclass
class Entry:
    """A case, and the run that it is from if there are several."""

    origin: str
    case: Case
    titles: dict[str, str]

    def differences(self, among: list[Entry], without: str = "") -> list[str]:
        # The number of tenants only repeats that of tables.
        left_out = {without, "tenants"} if without == "tables" else {without}
        return [
            f"{key}:{value}"
            for key, value in self.case.short_labels.items()
            if key not in left_out
            and any(other.case.short_labels.get(key) != value for other in among)
        ]

    def label(self, among: list[Entry], without: str = "") -> str:
        """Names only what tells it from the others."""
        words = (self.origin, self.case.kind, *self.differences(among, without))
        if without:  # It stands for a whole curve.
            return " ".join(filter(None, words))
        partial = " (partial)" if self.case.error else ""
        bound = " (at least)" if self.case.is_lower_bound else ""
        return " ".join(filter(None, words)) + partial + bound + self.case.busy_mark


def entries_of(runs: list[Run]) -> list[Entry]:
    return [
        Entry(f"{run.label}:" if len(runs) > 1 else "", case, run.titles)
        for run in runs
        for case in run.cases.values()
    ]
