"""Child processes that cannot outlive the tool."""

from __future__ import annotations

import ctypes
import os
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import IO, Any

from mtbench_tools.errors import ToolError

_PR_SET_PDEATHSIG = 1
_GRACE_SECONDS = 3
_LIBC = ctypes.CDLL(None)


@contextmanager
def spawn(argv: Sequence[str], **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    """Starts a child, and ends its process group if it still runs when the block is left.

    The kernel kills the child if the tool is killed. The child has a session of its own, so
    Ctrl-C reaches only the tool, which decides the order of the clean-up.
    """
    parent = os.getpid()

    def die_with_parent() -> None:
        _LIBC.prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
        if os.getppid() != parent:
            os._exit(1)

    with subprocess.Popen(
        argv, start_new_session=True, preexec_fn=die_with_parent, **options
    ) as process:
        try:
            yield process
        finally:
            for ending in (signal.SIGTERM, signal.SIGKILL):
                if process.poll() is None:
                    os.killpg(process.pid, ending)
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(_GRACE_SECONDS)


def filter_through(argv: Sequence[str], data: bytes = b"") -> bytes:
    """Returns what a program prints for the input `data`. Its failure is a ToolError."""
    pipe = subprocess.PIPE
    with spawn(argv, stdin=pipe, stdout=pipe, stderr=pipe) as process:
        output, complaints = process.communicate(data)
    if process.returncode != 0:
        raise ToolError(f"{argv[0]} failed: {_digest(complaints)}")
    return output


@contextmanager
def error_log() -> Iterator[IO[bytes]]:
    """A nameless file for a child's standard error. Unlike a pipe, it never fills."""
    with tempfile.TemporaryFile() as log:
        yield log


def last_words(log: IO[bytes]) -> str:
    """What a child wrote to its error_log, on one line."""
    log.seek(0)
    return _digest(log.read())


def _digest(complaints: bytes) -> str:
    # bpftrace complains of RLIMIT_MEMLOCK even on kernels that no longer charge it.
    lines = [line for line in complaints.splitlines() if b"RLIMIT_MEMLOCK" not in line]
    return " ".join(b" ".join(lines).decode(errors="replace").split())[:400] or "no message"
