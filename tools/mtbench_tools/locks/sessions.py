"""Divides the time of the threads that serve clients. Field names are those of locks.json."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from mtbench_tools.locks.dump import SessionTime
from mtbench_tools.locks.program import State
from mtbench_tools.locks.waits import Wait


@dataclass(frozen=True)
class Sessions:
    """No moment is in two parts. Waiting for a client, or by choice, is in none."""

    cpu_us: float
    cpu_wait_us: float
    locks_us: float
    syncs_us: float
    page_reads_us: float

    def describe(self) -> list[str]:
        """Lines for the tool's output; none for a process that served no client."""
        if not self.cpu_us:
            return []
        parts = (
            ("on CPU", self.cpu_us),
            ("waiting for a CPU", self.cpu_wait_us),
            ("locks", self.locks_us),
            ("syncs and redo", self.syncs_us),
            ("page reads", self.page_reads_us),
        )
        rows = (f"{us / 1000:10.1f} ms  {name}" for name, us in sorted(parts, key=lambda p: -p[1]))
        return ["", "Threads that serve clients:", *rows]


def divide(time: SessionTime, waits: Sequence[Wait]) -> Sessions:
    locks = sum(wait.in_statements for wait in waits if not wait.kind.is_io)
    syncs = sum(wait.in_statements for wait in waits if wait.kind.is_io)
    return Sessions(
        cpu_us=time.by_state[State.RUNNING] / 1000,
        cpu_wait_us=time.by_state[State.QUEUED] / 1000,
        locks_us=locks / 1000,
        # With O_DIRECT or O_DSYNC, the write is where a thread waits for the disk.
        syncs_us=(syncs + time.by_state[State.WRITING]) / 1000,
        page_reads_us=time.by_state[State.READING] / 1000,
    )
