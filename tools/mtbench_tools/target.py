"""The process to be captured: one that runs already, or a command that the tool starts."""

from __future__ import annotations

import os
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from mtbench_tools.child import spawn
from mtbench_tools.errors import NoPermissionError, UnavailableError, UsageError

# The shell stops itself, so the command's pid exists, and can be attached to, before it runs.
_HOLD_THEN_RUN = 'kill -STOP $$ && exec "$@"'


@dataclass(frozen=True)
class Target:
    pid: int
    name: str
    executable: Path
    command: subprocess.Popen[bytes] | None = None  # Stopped, until it is sent SIGCONT.

    def is_running(self) -> bool:
        if self.command is not None:
            return self.command.poll() is None
        try:
            status = Path(f"/proc/{self.pid}/stat").read_bytes()
        except (FileNotFoundError, ProcessLookupError):
            return False
        return status.rpartition(b")")[2].split()[0] != b"Z"


def running_process(pid: int) -> Target:
    executable = Path(f"/proc/{pid}/exe")
    try:
        return Target(pid, executable.readlink().name, executable)
    except FileNotFoundError:
        raise UnavailableError(
            f"no program runs as process {pid}; find the server with: pgrep -a 'mysqld|mariadbd'"
        ) from None
    except PermissionError:
        raise NoPermissionError(f"process {pid} is another user's; run this with sudo") from None


@contextmanager
def held_command(argv: Sequence[str]) -> Iterator[Target]:
    """Starts a command and holds it just before its first instruction."""
    executable = shutil.which(argv[0])
    if executable is None:
        raise UsageError(f"cannot run {argv[0]!r}: no such program")
    with spawn(["/bin/sh", "-c", _HOLD_THEN_RUN, "sh", *argv]) as process:
        os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        yield Target(process.pid, Path(executable).name, Path(executable), process)
