"""Headlines for Google Benchmark JSON, which holds none. mtbench-run.json brings its own."""

from __future__ import annotations

from collections.abc import Iterator

from mtbench_tools.analysis.runs import Case, Finding, Run

_MICROS = {"min": 6e7, "s": 1e6, "ms": 1e3, "us": 1}


def of(run: Run) -> Iterator[Finding]:
    for case in run.cases.values():
        if case.error and not case.in_any("budget_us"):
            done = case.repetitions[-1].figures["iterations"]
            reason = case.error.splitlines()[0]
            text = f"Not completed, with {done:,.0f} done: {reason}."
            yield Finding(case.name, text, severity="problem")
        if case.values("p99_us"):
            yield from (Finding(case.name, text + case.busy_mark) for text in _about(case))
    yield from _slowest_lookup(run)
    yield from _cancelled_lookups(run)


def _time(micros: float) -> str:
    unit = next((unit for unit, size in _MICROS.items() if micros >= 2 * size), "us")
    value = micros / _MICROS[unit]
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"


def _roughly(value: float) -> str:
    """An extrapolation knows no more than two digits."""
    rounded = float(f"{value:.2g}")
    return f"{rounded:,.0f}" if rounded >= 10 else f"{rounded:g}"


def _about_syncs(share: float) -> str:
    waiting = f"Syncs take {share:.0%} of each CREATE TABLE"
    if share < 0.05:
        return f"{waiting}, so faster ones could add next to nothing to the rate."
    if share > 0.99:
        return f"{waiting}, so the rate would rise with their speed."
    return f"{waiting}, so faster ones could give up to {_roughly(1 / (1 - share))} times the rate."


def _about_miss(figures: dict[str, float]) -> str:
    if figures["miss_cost_low_us"] <= 0:
        return "what a miss adds is within the noise"
    return f"a miss adds {_time(figures['miss_cost_us'])}"


def _about(case: Case) -> Iterator[str]:
    names = {name for each in case.repetitions for name in each.figures}
    figures = {name: value for name in names if (value := case.typical(name)) is not None}
    kind = case.kind.removeprefix("lifecycle/")
    speed = f"{figures['items_per_second']:,.0f} a second"
    tail = f"1 in 100 took over {_time(figures['p99_us'])}"
    if kind in ("create", "drop", "alter"):
        done = {"create": "created", "drop": "dropped", "alter": "altered"}[kind]
        yield f"{figures['iterations']:,.0f} tables were {done} at {speed}; {tail}."
    if kind in ("access", "ping"):
        yield f"Statements ran at {speed}; {tail}."
    if figures.get("overloaded"):
        yield f"The server did not keep up with {figures['target_per_second']:,.0f} a second."
    if "sync_wait_share" in figures:
        yield _about_syncs(figures["sync_wait_share"])
    if "open_table_cliff_tables" in figures:
        yield (
            f"The table cache gives out near {figures['open_table_cliff_tables']:,.0f} "
            f"active tables, and {_about_miss(figures)}."
        )
    if kind == "growth":
        yield (
            f"Past the buffer pool, {figures['rate_kept']:.0%} of the early insert rate remained."
            if "rate_kept" in figures
            else f"Rows went in at {speed}; the run was too small to show decay."
        )
    if "largest_tables" in figures:
        yield (
            f"By extrapolation, {_roughly(figures['largest_bytes'] / 2**30)} GiB or "
            f"{_roughly(figures['largest_tables'])} such tables can be restored within the goal."
        )
    if waits := case.waits():
        share = waits[0]["us_per_op"] / sum(wait["us_per_op"] for wait in waits)
        yield f"{share:.0%} of the lock waiting was on {waits[0]['name']} ({waits[0]['kind']})."


def _lookup(case: Case) -> str:
    return case.kind.removeprefix("metadata/")


def _slowest_lookup(run: Run) -> Iterator[Finding]:
    lookups = (case for case in run.cases.values() if case.kind.startswith("metadata/"))
    if timed := [(us, case) for case in lookups if (us := case.typical("p50_us"))]:
        micros, case = max(timed, key=lambda pair: pair[0])
        text = f"The slowest metadata query that finished was {_lookup(case)}, at {_time(micros)}."
        yield Finding(case.name, text + case.busy_mark)


def _cancelled_lookups(run: Run) -> Iterator[Finding]:
    if cancelled := [case for case in run.cases.values() if case.in_any("budget_us")]:
        queries = ", ".join(dict.fromkeys(map(_lookup, cancelled)))
        budget = _time(cancelled[0].in_any("budget_us") or 0)
        text = f"These queries took over {budget} in some case, and were cancelled: {queries}."
        yield Finding(cancelled[0].name, text, severity="problem")
