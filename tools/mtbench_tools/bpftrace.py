"""Runs bpftrace. Its probes and maps belong to its descriptors, and so end when it does.

Two of its features are avoided, so that one program suits every version:

- BEGIN and END, which up to 0.15 need symbols that some distributions strip from bpftrace.
- The option -p, which from 0.24 confines every probe to the target, the switch's too.
"""

from __future__ import annotations

import os
import platform
import re
import secrets
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import IO

from mtbench_tools import patience
from mtbench_tools.bpftrace_output import Message, messages
from mtbench_tools.child import error_log, last_words, spawn
from mtbench_tools.errors import NoPermissionError, ToolError, UnavailableError, require_program

MAX_MAP_KEYS = 1 << 17
_TRACEFS = Path("/sys/kernel/tracing")
_MOUNT_THEN_RUN = f'mount -t tracefs tracefs {_TRACEFS} && exec "$@"'
_FIRST_PID_NAMESPACE = "pid:[4026531836]"
_ON_THE_HOST = "on the host, or in a container started with --privileged --pid=host"
# Warnings would crowd the error out of a complaint.
_OPTIONS = ("-q", "--no-warnings", "-f", "json", "-B", "line")
# Each version ignores the names that it does not know.
_SETTINGS = {
    "BPFTRACE_MAP_KEYS_MAX": str(MAX_MAP_KEYS),
    "BPFTRACE_MAX_MAP_KEYS": str(MAX_MAP_KEYS),  # The same, from 0.20.
    "BPFTRACE_PERF_RB_PAGES": "512",
    "BPFTRACE_MAX_STRLEN": "128",  # From 0.23 it is 1024, and a few events would fill the buffer.
    # Its names for frames are not used, so they should cost as little as they can.
    "BPFTRACE_CACHE_USER_SYMBOLS": "1",
    "BPFTRACE_NO_CPP_DEMANGLE": "1",
    "BPFTRACE_CPP_DEMANGLE": "0",  # The same, from 0.20.
    "BPFTRACE_SHOW_DEBUG_INFO": "0",  # Inlined functions would take the places of real frames.
}


class Switch(IntEnum):
    """First arguments of getpriority, far from any that it accepts."""

    PING = 1000
    START = 1001
    STOP = 1002
    EXIT = 1003
    ARM = 1004  # Every probe is attached.


def check_host() -> None:
    """Raises what can be told without loading a program."""
    if platform.machine() != "x86_64":
        raise UnavailableError("only x86-64 stacks can be read; use performance_schema here")
    require_program("bpftrace", "bpftrace")
    if os.geteuid() != 0:
        raise NoPermissionError("eBPF needs root; run this with sudo")
    if str(Path("/proc/self/ns/pid").readlink()) != _FIRST_PID_NAMESPACE:
        raise NoPermissionError(f"eBPF knows only the host's process ids; run this {_ON_THE_HOST}")


@dataclass
class Tracer:
    _process: subprocess.Popen[bytes]
    _token: int
    _output: IO[bytes]
    _log: IO[bytes]
    seconds: float = 0.0  # From start to stop.
    _started: float = 0.0

    @property
    def pid(self) -> int:
        return self._process.pid

    def await_probes(self) -> None:
        """bpftrace passes on what a probe printed only once all of them are attached."""
        try:
            if not self._ask(Switch.PING, "bpftrace did not attach"):
                raise _refusal(last_words(self._log))
        except patience.StuckError as error:
            raise UnavailableError(f"{error}; try another build of bpftrace") from None
        self._flip(Switch.ARM)

    def start(self) -> None:
        self._started = time.monotonic()
        self._order(Switch.START)

    def stop(self) -> None:
        self.seconds = time.monotonic() - self._started
        self._order(Switch.STOP)

    def finish(self) -> Iterator[Message]:
        """Detaches. Returns all that bpftrace printed, its maps last, to be read in the block."""
        # Not by SIGINT, which bpftrace overlooks if it arrives while an event is being printed.
        self._flip(Switch.EXIT)
        if patience.wait_for_end(self._process, "bpftrace did not exit", self._printed) != 0:
            raise ToolError(f"bpftrace failed: {last_words(self._log)}")
        self._output.seek(0)
        return messages(self._output)

    def _order(self, switch: Switch) -> None:
        if not self._ask(switch, f"bpftrace did not {switch.name.lower()} recording"):
            raise ToolError(f"bpftrace ended early: {last_words(self._log)}")

    def _ask(self, switch: Switch, complaint: str) -> bool:
        """Repeats the switch: its probe may not be there yet, and a full buffer drops an answer."""
        since = self._printed()

        def answered() -> bool:
            self._flip(switch)
            news = os.pread(self._output.fileno(), self._printed() - since, since)
            return b'"switch %d"' % switch in news

        return patience.wait_until(answered, self._process, complaint)

    def _flip(self, switch: Switch) -> None:
        with suppress(OSError):  # The call is meant to fail; the probe on it has run by then.
            os.getpriority(switch, self._token)

    def _printed(self) -> int:
        return os.fstat(self._output.fileno()).st_size


@contextmanager
def attach(pid: int, source: str) -> Iterator[Tracer]:
    """Attaches every probe, with recording off.

    The program watches getpriority for the switch, and answers each with "switch NUMBER". A
    repeat must change nothing. {{PID}}, {{TOKEN}} and the names of Switch in it are filled in here.
    """
    token = 1 + secrets.randbits(30)
    values = {"PID": pid, "TOKEN": token, **{switch.name: switch.value for switch in Switch}}
    source = re.sub(r"\{\{(\w+)\}\}", lambda match: str(values[match[1]]), source)
    with (
        # A pipe would fill while nobody reads, and a file would load the disk that is measured.
        os.fdopen(os.memfd_create("bpftrace"), "rb") as output,
        error_log() as log,
        spawn(
            [*_command(), *_OPTIONS, "-e", source],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=log,
            env={**os.environ, **_SETTINGS},
        ) as process,
    ):
        tracer = Tracer(process, token, output, log)
        tracer.await_probes()
        yield tracer


def _command() -> list[str]:
    if (_TRACEFS / "events").is_dir():
        return ["bpftrace"]
    # The mount is private, and goes when bpftrace does.
    unshare = require_program("unshare", "util-linux")
    return [unshare, "--mount", "/bin/sh", "-c", _MOUNT_THEN_RUN, "sh", "bpftrace"]


def _refusal(complaint: str) -> UnavailableError:
    """Says whose fault it is that bpftrace ended before it had attached."""
    if re.search(r"permitted|permission|lockdown", complaint, re.IGNORECASE):
        return NoPermissionError(
            f"the kernel refuses eBPF ({complaint}); run this with sudo {_ON_THE_HOST}"
        )
    if re.search(r"tracepoint not found|tracefs", complaint, re.IGNORECASE):
        mend = (
            "boot a kernel with CONFIG_BPF_EVENTS and CONFIG_FTRACE_SYSCALLS, "
            "and for a bpftrace before 0.17 mount debugfs"
        )
    else:
        mend = "install a version that docs/profiling.md lists as tried"
    return UnavailableError(f"bpftrace could not attach: {complaint}; {mend}")
