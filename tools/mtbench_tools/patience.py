"""Waits for a child that may be stuck, without giving up one that a busy machine holds back."""

from __future__ import annotations

import os
import signal
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from mtbench_tools.errors import ToolError

SECONDS = 10
_LONGEST_PAUSE = 0.05


class StuckError(ToolError):
    """A child ran out of time, and has been killed."""


def wait_until(
    done: Callable[[], object],
    process: subprocess.Popen[bytes],
    complaint: str,
    progress: Callable[[], object] = lambda: None,
) -> bool:
    """Returns True once `done`, or False if the process ends without that.

    The process, which child.spawn started, has SECONDS of its own time, and as much again whenever
    `progress` changes.
    """
    since, last_progress = _own_clock(process.pid), progress()
    pause = 0.0005  # Short at first, because an answer may mark the edge of a timed window.
    while process.poll() is None:
        if done():
            return True
        now = _own_clock(process.pid)
        if progress() != last_progress:
            since, last_progress = now, progress()
        elif now - since > SECONDS:
            os.killpg(process.pid, signal.SIGKILL)
            raise StuckError(f"{complaint} within {SECONDS} s")
        time.sleep(pause)
        pause = min(pause * 1.5, _LONGEST_PAUSE)
    return bool(done())


def wait_for_end(
    process: subprocess.Popen[bytes], complaint: str, progress: Callable[[], object] = lambda: None
) -> int:
    """Returns the exit status."""
    wait_until(lambda: False, process, complaint, progress)
    return process.returncode


def _own_clock(pid: int) -> float:
    """Seconds that stand still while the process is ready to run but has no CPU."""
    try:
        queued_ns = int(Path(f"/proc/{pid}/schedstat").read_text().split()[1])
    except OSError:  # A kernel without CONFIG_SCHED_INFO.
        queued_ns = 0
    return time.monotonic() - queued_ns / 1e9
