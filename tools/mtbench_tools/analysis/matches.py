"""Finds which cases are to be set against which: in two runs, or within one."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

from mtbench_tools.analysis.runs import Case, Run
from mtbench_tools.errors import UsageError


@dataclass
class Match:
    name: str
    base: Case  # Either may have no repetitions.
    new: Case
    is_paired: bool = False


def between(base: Run, new: Run) -> list[Match]:
    return [
        Match(case.short_name, base.cases.get(name, Case(name)), new.cases.get(name, Case(name)))
        for name, case in {**base.cases, **new.cases}.items()
        if not case.is_probe
    ]


def within(run: Run, by: str | None) -> list[Match]:
    """Each case against its like with the first value of the label `by`, or of the likeliest."""
    kinds: defaultdict[str, list[Case]] = defaultdict(list)
    for case in run.cases.values():
        if not case.is_probe:
            kinds[case.kind].append(case)
    if any(case.in_any("rounds") for case in run.cases.values()):
        if by:
            raise UsageError("a paired run has chosen its sides; leave --by out")
        return [match for cases in kinds.values() for match in _pairs(cases)]

    # Other kinds may have labels of their own, such as the points of a curve.
    keys = _keys_of_sides(min(kinds.values(), key=len, default=[]), by)
    return [match for cases in kinds.values() for match in _interleaved(cases, keys)]


def _pairs(cases: list[Case]) -> list[Match]:
    bases, others = cases[::2], [*cases[1::2], Case("")]
    return [Match(_name(base, new), base, new, True) for base, new in zip(bases, others)]


def _interleaved(cases: list[Case], keys: set[str]) -> list[Match]:
    """A case that only some sides have is matched with an empty one."""
    sides: defaultdict[tuple[str | None, ...], dict[str, Case]] = defaultdict(dict)
    for case in cases:
        rest = str({key: value for key, value in case.labels.items() if key not in keys})
        sides[tuple(map(case.labels.get, sorted(keys)))][rest] = case
    first, *others = sides.values()
    pairs = [
        (first.get(rest, Case("")), other.get(rest, Case("")))
        for other in others or [{}]
        for rest in {**first, **other}
    ]
    return [Match(_name(base, new), base, new) for base, new in pairs]


def _keys_of_sides(cases: list[Case], by: str | None) -> set[str]:
    """A label, with those that follow from it. A run changes what is dearest least often."""
    patterns = {
        key: _pattern([case.labels.get(key) for case in cases])
        for case in cases
        for key in case.labels
    }
    varied = {key: pattern for key, pattern in patterns.items() if any(pattern)}
    if not varied:
        raise UsageError(
            "this run has no sides to compare; name a second run, or give mtbench a list "
            "such as `--mysqld OLD,NEW`, best with --paired"
        )
    if by and by not in varied:
        raise UsageError(f"--by takes a label that this run varies: {', '.join(varied)}")
    chosen = varied[by] if by else min(varied.values())
    return {key for key, pattern in varied.items() if pattern == chosen}


def _pattern(values: list[str | None]) -> list[int]:
    return [values.index(value) for value in values]


def _name(base: Case, new: Case) -> str:
    """Such as "ping/mysqld:8.0.33 -> 8.4.2/threads:4"."""
    if not (base.name and new.name):
        return base.short_name or new.short_name
    before = base.short_labels
    parts = (
        f"{key}:{value}" if before.get(key, value) == value else f"{key}:{before[key]} -> {value}"
        for key, value in new.short_labels.items()
    )
    return "/".join([new.kind, *parts])
