"""The parsers, on what each generation of bpftrace really printed.

In recorded/, waits.jsonl is waits.bt on planted.cc's modes contend and block, with site numbers as
after three days of uptime. syncs.jsonl is syncs.bt on the server of test_syncs.py, and lost.jsonl
is the same with a buffer that overflowed. Paths and long symbols are cut, and so are repeated
lines and most syncs of lost.jsonl.
"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import pytest

from mtbench_tools.bpftrace_output import Message, messages
from mtbench_tools.errors import ToolError
from mtbench_tools.locks import dump
from mtbench_tools.locks.program import Route
from mtbench_tools.syncs import tally

pytestmark = pytest.mark.parametrize("version", ["0.17", "0.23", "0.27"])


def recorded(version: str, name: str) -> Iterator[Message]:
    path = Path(__file__).with_name("recorded") / f"bpftrace-{version}" / f"{name}.jsonl"
    return messages(path.read_bytes().splitlines())


def test_every_sleep_is_read_with_its_stack(version: str) -> None:
    parsed = dump.parse(recorded(version, "waits"))
    assert (parsed.lost, parsed.saw_activity) == (0, True)
    assert {site.route for site, _ in parsed.sleeps} == {Route.CONDITION, Route.LATCH, Route.FUTEX}
    for (site, _), durations in parsed.sleeps.items():
        assert len(site.stack) >= 3
        assert all(1 << 46 < address < 1 << 47 for address in site.stack)
        assert 0 < durations.longest <= durations.total


def test_the_sleep_that_the_stop_cut_short_is_counted(version: str) -> None:
    ended = next(
        m.data["@sleeps"] for m in recorded(version, "waits") if "@sleeps" in (m.data or ())
    )
    parsed = dump.parse(recorded(version, "waits"))
    assert sum(durations.count for durations in parsed.sleeps.values()) == ended + 1


def test_syncs_are_counted_by_kind(version: str) -> None:
    counts = tally.tally(tally.parse(recorded(version, "syncs")))
    assert counts.by_kind == {"tablespace": 1, "redo": 1, "definition": 1, "directory": 1}
    assert (counts.total, counts.awaited) == (4, 3)
    assert 0 < counts.busy_us == counts.awaited_us


def test_dropped_syncs_are_a_failure(version: str) -> None:
    with pytest.raises(ToolError, match=r"dropped \d+ of 2001 events"):
        tally.parse(recorded(version, "lost"))
