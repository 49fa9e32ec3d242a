"""Sums traced sync calls by kind of file."""

from __future__ import annotations

import re
import stat
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from mtbench_tools.bpftrace_output import Message
from mtbench_tools.errors import ToolError

_LEAST_SHARE = 0.99  # Not all: as it exits, bpftrace may leave the last line of a CPU unread.
_KINDS = {
    "redo": r"#?ib_(logfile|redo)\d+.*|aria_log.*",
    "tablespace": r".*\.(ibd|ibu|dblwr|MYD|MYI|MAD|MAI)|ibdata\d+|undo_?\d+",
    "definition": r".*\.(frm|par|opt|sdi|TRG|TRN)~?|ddl_recovery.*",
    "binlog": r".*\.(\d{6,}|index|idx)",
}


class Sync(NamedTuple):
    began_ns: int
    ended_ns: int
    by_statement: bool
    kind: str


@dataclass
class Tally:
    total: int
    by_kind: dict[str, int]
    awaited: int  # Made by a statement's own thread, or on the redo log, which commits wait for.
    awaited_us: float
    busy_us: float  # With at least one awaited sync under way.


def kind_of(name: str, mode: int) -> str:
    if stat.S_ISDIR(mode):
        return "directory"
    return next((kind for kind, form in _KINDS.items() if re.fullmatch(form, name)), "other")


def parse(output: Iterable[Message]) -> list[Sync]:
    syncs = []
    counted = 0
    for kind, data in output:
        if kind == "map" and "@syncs" in data:
            counted = int(data["@syncs"])
        elif kind == "printf" and data.startswith("sync "):
            _, began, ended, by_statement, mode, name = data.rstrip("\n").split(" ", 5)
            syncs.append(
                Sync(int(began), int(ended), by_statement == "1", kind_of(name, int(mode)))
            )
    # bpftrace's own word is not enough: 0.27 drops events without a lost_events message.
    if len(syncs) < _LEAST_SHARE * counted:
        raise ToolError(
            f"the kernel dropped {counted - len(syncs)} of {counted} events, so the count would "
            "be too low; leave some CPU time for bpftrace"
        )
    return syncs


def tally(syncs: Iterable[Sync]) -> Tally:
    ordered = sorted(syncs)
    awaited = [sync for sync in ordered if sync.by_statement or sync.kind == "redo"]
    busy_ns = covered_to = 0
    for sync in awaited:
        busy_ns += max(0, sync.ended_ns - max(sync.began_ns, covered_to))
        covered_to = max(covered_to, sync.ended_ns)
    return Tally(
        total=len(ordered),
        by_kind=dict(Counter(sync.kind for sync in ordered)),
        awaited=len(awaited),
        awaited_us=sum(sync.ended_ns - sync.began_ns for sync in awaited) / 1000,
        busy_us=busy_ns / 1000,
    )
