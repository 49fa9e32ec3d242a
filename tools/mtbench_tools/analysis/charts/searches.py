"""The steps by which capacity and tune came to their answers."""

from __future__ import annotations

from collections.abc import Iterator

from mtbench_tools.analysis.charts.bars import Judged, intervals
from mtbench_tools.analysis.charts.drawing import (
    BAD,
    GOOD,
    Picture,
    finish,
    label_axes,
    new_chart,
    write_at_line,
)
from mtbench_tools.analysis.charts.entries import Entry
from mtbench_tools.analysis.ratios import Ratio
from mtbench_tools.analysis.runs import Case, Finding


def capacity(entries: list[Entry]) -> Iterator[Picture]:
    answers = [entry for entry in entries if entry.case.values("capacity_tenants")]
    for answer in answers:
        probes = [entry.case for entry in entries if _is_step_of(entry, answer)]
        if probes:
            yield _search(answer.case, probes, f"The search: {answer.label(answers)}")


def _is_step_of(step: Entry, answer: Entry) -> bool:
    return (
        step.origin == answer.origin
        and step.case.kind in ("capacity/probe", "capacity/confirm")
        and answer.case.labels.items() <= step.case.labels.items()
        and step.case.in_any("judged_p99_us") is not None
    )


def _search(answer: Case, probes: list[Case], title: str) -> Picture:
    figure, (axes,) = new_chart(1, height=3)
    runs = [each.figures for probe in probes for each in probe.repetitions]
    for met, style, colour, label in ((1, "o", GOOD, "met the goal"), (0, "x", BAD, "missed it")):
        points = [
            (run["probed_tenants"], run["judged_p99_us"] / 1000)
            for run in runs
            if run.get("met_goal") == met and "judged_p99_us" in run
        ]
        if points:
            axes.plot(*zip(*points), style, color=colour, label=f"a run that {label}")
    goal = answer.milliseconds("goal_p99_us")[0]
    axes.axhline(goal, color="0.3", linestyle="--", label=f"the goal: {goal:g} ms")
    tenants = answer.typical("capacity_tenants") or 0
    bound = "at least " if answer.is_lower_bound else ""
    axes.axvline(tenants, color="0.3", linewidth=1, linestyle=":")
    label_axes(axes, "tenants", "p99 latency (ms)", "y")
    write_at_line(axes, tenants, f"capacity: {bound}{tenants:,.0f}")
    return finish(figure, title)


def tuning(entries: list[Entry]) -> Iterator[Picture]:
    tuned = [entry for entry in entries if entry.case.find("measured_attempt")]
    for entry in tuned:
        steps = [
            Judged(f"{step.facts['change']}: {step.facts['result']}", _gain(step))
            for step in entry.case.find("measured_attempt")
        ]
        steps += [
            Judged("all that was kept, afresh", _gain(end)) for end in entry.case.find("tuned")
        ]
        yield intervals(
            f"Settings, as they were tried: {entry.label(tuned)}", steps, "gain of the rate"
        )


def _gain(finding: Finding) -> Ratio:
    return Ratio(finding.facts["gain"], (finding.facts["low"], finding.facts["high"]))
