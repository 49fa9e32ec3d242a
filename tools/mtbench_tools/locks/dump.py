"""Parses the maps of waits.bt, as bpftrace prints them in JSON."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from mtbench_tools.errors import ToolError
from mtbench_tools.locks.durations import Durations
from mtbench_tools.locks.program import Route

_FRAME_ADDRESS = re.compile(r"^\s+([0-9a-f]+) ", re.MULTILINE)


@dataclass(frozen=True)
class Site:
    route: Route
    called_from: int  # The return address of the probed function, or 0.
    stack: tuple[int, ...]  # Innermost first.


@dataclass(frozen=True)
class Dump:
    sleeps: dict[tuple[Site, int], Durations]  # By site and lock address, which may be 0.
    lost: int  # Sleeps that found a map full.
    saw_activity: bool  # Whether the process did anything at all in the window.


def parse(output: str) -> Dump:
    maps = _read_maps(output)
    sites = dict(map(_parse_site, maps.get("@sites", {})))
    sleeps: defaultdict[tuple[Site, int], Durations] = defaultdict(Durations)

    for key, count in maps.get("@count", {}).items():
        site, lock, bucket = map(int, key.split(","))
        if site in sites and key in maps["@time"]:
            durations = sleeps[sites[site], lock]
            durations.counts[bucket] += count
            durations.totals[bucket] += maps["@time"][key]
    for key, longest in maps.get("@longest", {}).items():
        site, lock = map(int, key.split(","))
        if site in sites and (sites[site], lock) in sleeps:
            durations = sleeps[sites[site], lock]
            durations.longest = max(durations.longest, longest)
    lost = maps.get("@sleeps", 0) - sum(durations.count for durations in sleeps.values())

    # The worst wait of all may be the one that had not ended.
    start, stop = maps.get("@start", 0), maps.get("@stop", 0)
    unfinished = [
        (sites[site], lock, stop - max(since, start))
        for since, site, lock in maps.get("@asleep", {}).values()
        if site in sites and since < stop
    ]
    for place, lock, nanoseconds in unfinished:
        sleeps[place, lock].add(nanoseconds)
    return Dump(dict(sleeps), max(lost, 0), bool(maps.get("@activity") or unfinished))


def _read_maps(output: str) -> dict[str, Any]:
    maps: dict[str, Any] = {}
    for line in filter(str.strip, output.split("\n")):
        try:
            message = json.loads(line, strict=False)
        except ValueError:
            raise ToolError(f"cannot read bpftrace's output: {line[:100]!r}") from None
        if message["type"] == "map":
            maps.update(message["data"])
    return maps


def _parse_site(key: str) -> tuple[int, Site]:
    number, route, called_from, stack = key.split(",", maxsplit=3)
    addresses = tuple(int(address, 16) for address in _FRAME_ADDRESS.findall(stack))
    return int(number), Site(Route(int(route)), int(called_from), addresses)
