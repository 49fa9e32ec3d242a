"""The steps by which capacity and tune came to their answers."""

from __future__ import annotations

from collections import defaultdict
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
    """One chart for all settings of a case."""
    searches: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        if entry.case.values("capacity_tenants"):
            searches[f"{entry.origin} {_apart_from_settings(entry.case)}"].append(entry)
    firsts = [answers[0] for answers in searches.values()]
    for answers in searches.values():
        if probes := [entry.case for entry in entries if _is_step_of(entry, answers[0])]:
            title = f"The search: {answers[0].label(firsts, without='settings')}"
            yield _search([each.case for each in answers], probes, title)


def _apart_from_settings(case: Case) -> dict[str, str]:
    return {key: value for key, value in case.labels.items() if key != "settings"}


def _is_step_of(step: Entry, answer: Entry) -> bool:
    return (
        step.origin == answer.origin
        and step.case.kind in ("capacity/probe", "capacity/confirm")
        and _apart_from_settings(answer.case).items() <= step.case.labels.items()
        and step.case.in_any("judged_p99_us") is not None
    )


def _search(answers: list[Case], probes: list[Case], title: str) -> Picture:
    figure, (axes,) = new_chart(1, height=3)
    points: dict[tuple[bool, bool], list[tuple[float, float, int]]] = defaultdict(list)
    for probe in probes:
        area = 70 if probe.kind == "capacity/confirm" else 15
        is_changed = probe.labels.get("settings", "start") != "start"
        for run in (each.figures for each in probe.repetitions if "judged_p99_us" in each.figures):
            point = (run["probed_tenants"], run["judged_p99_us"] / 1000, area)
            points[is_changed, run.get("met_goal") == 1].append(point)
    for (is_changed, has_met), some in sorted(points.items()):
        settings = "changed" if is_changed else "the present"
        color = GOOD if has_met else BAD
        axes.scatter(
            *zip(*some),
            marker="s" if is_changed else "o",
            edgecolors=color,
            facecolors="none" if is_changed else color,
            label=f"{'met' if has_met else 'missed'} the goal, with {settings} settings",
        )
    goal = answers[0].milliseconds("goal_p99_us")[0]
    axes.axhline(goal, color="0.3", linestyle="--", label=f"the goal: {goal:g} ms")
    axes.margins(y=0.25)  # The names of the answers stand above the marks.
    sizes = "large marks are long runs, which decide; small ones are short probes"
    label_axes(axes, f"tenants ({sizes})", "p99 latency (ms)", "y")
    for place, answer in enumerate(answers):
        tenants = answer.typical("capacity_tenants") or 0
        name = "tuned" if answer.labels.get("settings") == "tuned" else "capacity"
        bound = "at least " if answer.is_lower_bound else ""
        axes.axvline(tenants, color="0.3", linewidth=1, linestyle=":")
        write_at_line(axes, tenants, f"{name}: {bound}{tenants:,.0f}", place)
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
