"""Parses the maps of waits.bt and sessions.bt, as bpftrace prints them in JSON."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from mtbench_tools.bpftrace_output import Message, maps_in
from mtbench_tools.locks.durations import Durations
from mtbench_tools.locks.program import Route, State

_FRAME_ADDRESS = re.compile(r"^\s+([0-9a-f]+) ", re.MULTILINE)


@dataclass(frozen=True)
class Site:
    route: Route
    called_from: int  # The return address of the probed function, or 0.
    stack: tuple[int, ...]  # Innermost first.


@dataclass(frozen=True)
class SessionTime:
    """Nanoseconds of the threads that serve clients."""

    by_state: Counter[State] = field(default_factory=Counter)
    waiting: Counter[tuple[Site, int]] = field(default_factory=Counter)  # Keyed as the sleeps are.


@dataclass(frozen=True)
class Dump:
    sleeps: dict[tuple[Site, int], Durations]  # By site and lock address, which may be 0.
    lost: int  # Sleeps that found a map full.
    saw_activity: bool  # Whether the process did anything at all in the window.
    sessions: SessionTime = field(default_factory=SessionTime)


def parse(output: Iterable[Message]) -> Dump:
    maps = maps_in(output)
    sites = _sites(maps)
    sleeps: defaultdict[tuple[Site, int], Durations] = defaultdict(Durations)

    times = _totals(maps, "@time")
    for key, count in _totals(maps, "@count").items():
        site, lock, bucket = key
        if site in sites and key in times:
            durations = sleeps[sites[site], lock]
            durations.counts[bucket] += count
            durations.totals[bucket] += times[key]
    for (site, lock), longest in _totals(maps, "@longest").items():
        if site in sites and (sites[site], lock) in sleeps:
            durations = sleeps[sites[site], lock]
            durations.longest = max(durations.longest, longest)
    lost = int(maps.get("@sleeps", 0)) - sum(durations.count for durations in sleeps.values())

    # The worst wait of all may be the one that had not ended.
    start, stop = int(maps.get("@start", 0)), int(maps.get("@stop", 0))
    unfinished = [
        (sites[site], lock, stop - max(since, start))
        for since, site, lock in map(_integers, maps.get("@asleep", {}).values())
        if site in sites and since < stop
    ]
    for place, lock, nanoseconds in unfinished:
        sleeps[place, lock].add(nanoseconds)
    saw_activity = bool(maps.get("@activity") or maps.get("@sleeps") or unfinished)
    return Dump(dict(sleeps), max(lost, 0), saw_activity, _session_time(maps, sites, start, stop))


def _session_time(
    maps: dict[str, Any], sites: dict[int, Site], start: int, stop: int
) -> SessionTime:
    spent = Counter(_totals(maps, "@spent"))
    for since, *key in map(_integers, maps.get("@session", {}).values()):
        spent[tuple(key)] += max(stop - max(since, start), 0)
    time = SessionTime()
    for (state, site, lock), nanoseconds in spent.items():
        time.by_state[State(state)] += nanoseconds
        if site in sites:
            time.waiting[sites[site], lock] += nanoseconds
    return time


def _sites(maps: dict[str, Any]) -> dict[int, Site]:
    sites = {}
    for number, description in maps.get("@sites", {}).items():
        route, called_from = _integers(description)
        frames = _FRAME_ADDRESS.findall(maps.get("@stacks", {}).get(number, ""))
        sites[int(number)] = Site(Route(route), called_from, tuple(int(f, 16) for f in frames))
    return sites


def _totals(maps: dict[str, Any], name: str) -> dict[tuple[int, ...], int]:
    return {_integers(key.split(",")): int(total) for key, total in maps.get(name, {}).items()}


def _integers(values: Iterable[int | str]) -> tuple[int, ...]:
    return tuple(map(int, values))
