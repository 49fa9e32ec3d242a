"""Decides when recording starts and stops: by the clock, by a command's life, or by stdin."""

from __future__ import annotations

import math
import os
import signal
import sys
import time
from collections.abc import Callable
from typing import Protocol

from mtbench_tools.errors import ToolError
from mtbench_tools.target import Target


class Recorder(Protocol):
    """Attached already. Both calls take effect before they return."""

    def start(self) -> None: ...

    def stop(self) -> None: ...


def record_controlled(recorder: Recorder) -> None:
    """Follows the ready, start, started, stop, stopped dialogue on stdin and stdout."""
    print("ready", flush=True)
    _expect("start")
    recorder.start()
    print("started", flush=True)
    _expect("stop")
    recorder.stop()
    print("stopped", flush=True)


def record_timed(
    recorder: Recorder,
    target: Target,
    seconds: float | None,
    meanwhile: Callable[[], None] = lambda: None,
) -> None:
    """Records until the time is up or the target ends, and calls `meanwhile` now and then."""
    recorder.start()
    if target.command is not None:
        os.kill(target.pid, signal.SIGCONT)
    deadline = time.monotonic() + (math.inf if seconds is None else seconds)
    pause = 0.002  # Short at first, because a command may be.
    while target.is_running() and (left := deadline - time.monotonic()) > 0:
        meanwhile()
        time.sleep(min(pause, left))
        pause = min(pause * 1.5, 0.1)
    recorder.stop()


def _expect(word: str) -> None:
    line = sys.stdin.buffer.readline().decode(errors="replace")
    if not line:
        raise ToolError(f"aborted: standard input ended before {word!r}")
    if line.strip() != word:
        raise ToolError(f"aborted: expected {word!r} on standard input, not {line.strip()!r}")
