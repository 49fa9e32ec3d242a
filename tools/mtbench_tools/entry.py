"""Turns a tool's outcome into a message and an exit status."""

from __future__ import annotations

import signal
import sys
from collections.abc import Callable

from mtbench_tools.errors import ToolError

_ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def _unwind(number: int, _frame: object) -> None:
    for ending in _ENDING_SIGNALS:
        signal.signal(ending, signal.SIG_IGN)  # A second Ctrl-C must not cut the clean-up short.
    raise SystemExit(128 + number)


def run(name: str, main: Callable[[list[str]], None]) -> int:
    """Runs `main` so that a signal unwinds it, as an error does."""
    for ending in _ENDING_SIGNALS:
        signal.signal(ending, _unwind)
    try:
        main(sys.argv[1:])
    except (ToolError, OSError) as error:
        print(f"{name}: {error}", file=sys.stderr)
        return error.status if isinstance(error, ToolError) else ToolError.status
    return 0
