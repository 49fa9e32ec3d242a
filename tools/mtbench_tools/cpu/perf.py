"""Runs perf record, with sampling switched on and off through its control pipe."""

from __future__ import annotations

import os
import select
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from mtbench_tools import patience
from mtbench_tools.child import error_log, last_words, spawn
from mtbench_tools.cpu import perf_script
from mtbench_tools.cpu.unwinding import Unwinding
from mtbench_tools.errors import NoPermissionError, ToolError, UnavailableError, require_program

# cpu-clock needs no hardware counter. Writing to stdout, with no build-id cache, leaves no file.
_RECORD = ("record", "-e", "cpu-clock", "-o", "-", "--no-buildid-cache", "--no-bpf-event")
# A server's frames are large: perf's default of 8 KiB ends halfway down a statement's stack.
_CALL_GRAPH = {Unwinding.FP: "fp", Unwinding.DWARF: "dwarf,32768"}
# Primes, so as not to beat in time with a timer. A DWARF sample copies the stack and costs more.
DEFAULT_HERTZ = {Unwinding.FP: 499, Unwinding.DWARF: 97}
_PARANOID = Path("/proc/sys/kernel/perf_event_paranoid")


def _perf() -> str:
    return require_program("perf", "linux-perf (on Ubuntu: linux-tools-$(uname -r))")


def may_sample_kernel() -> bool:
    return os.geteuid() == 0 or not _PARANOID.exists() or int(_PARANOID.read_text()) < 2


def _record() -> list[str]:
    # An ordinary user is refused kernel stacks, and perf does not leave them out by itself.
    return [
        _perf(),
        *_RECORD,
        *([] if may_sample_kernel() else ["--all-user", "--user-callchains"]),
    ]


def check(pid: int | None) -> None:
    """Makes a trial recording, because no one setting tells whether perf may."""
    argv = [*_record(), "-g", "-p", str(pid or os.getpid()), "--", "true"]
    nothing = subprocess.DEVNULL
    with error_log() as log, spawn(argv, stdin=nothing, stdout=nothing, stderr=log) as process:
        try:
            if patience.wait_for_end(process, "perf did not finish a trial recording") == 0:
                return
            complaint = f"perf failed: {last_words(log)}"
        except patience.StuckError as error:
            complaint = str(error)
    if any(word in complaint for word in ("paranoid", "ermission", "Access to")):
        raise NoPermissionError(
            "the kernel refuses perf events; run this with sudo, or run: "
            "sudo sysctl kernel.perf_event_paranoid=1 (a container needs --cap-add PERFMON)"
        )
    raise UnavailableError(f"{complaint}; install the perf that goes with this kernel")


@dataclass
class PerfRecorder:
    _process: subprocess.Popen[bytes]
    _commands: IO[bytes]
    _acks: IO[bytes]
    _data: IO[bytes]
    _log: IO[bytes]

    def start(self) -> None:
        self.require("enable")

    def stop(self) -> None:
        self._send("disable")  # perf has gone already if the target has.

    def require(self, command: str) -> None:
        if not self._send(command):
            raise ToolError(f"perf ended early: {last_words(self._log)}")

    def finish(self) -> perf_script.Samples:
        """Detaches, and resolves what was recorded."""
        self._process.send_signal(signal.SIGINT)
        status = patience.wait_for_end(self._process, "perf did not exit", self._written)
        if status not in (0, -signal.SIGINT):
            raise ToolError(f"perf record failed: {last_words(self._log)}")
        self._data.seek(0)
        argv = [_perf(), "script", "-i", "-", *perf_script.OPTIONS]
        with (
            error_log() as log,
            spawn(argv, stdin=self._data, stdout=subprocess.PIPE, stderr=log) as script,
        ):
            assert script.stdout is not None
            samples = perf_script.parse(line.decode(errors="replace") for line in script.stdout)
            if script.wait() != 0:
                raise ToolError(f"perf script failed: {last_words(log)}")
        return samples

    def _send(self, command: str) -> bool:
        with suppress(BrokenPipeError):
            self._commands.write(f"{command}\n".encode())
        complaint = f"perf did not answer {command!r}"
        readable = patience.wait_until(self._has_replied, self._process, complaint)
        return readable and bool(self._acks.read(64))

    def _has_replied(self) -> bool:
        return bool(select.select([self._acks], [], [], 0)[0])

    def _written(self) -> int:
        return os.fstat(self._data.fileno()).st_size


@contextmanager
def attach(pid: int, unwinding: Unwinding, hertz: int, scratch: Path) -> Iterator[PerfRecorder]:
    """Attaches with sampling off. Samples go to a nameless file in `scratch`."""
    with ExitStack() as stack:
        data = stack.enter_context(tempfile.TemporaryFile(dir=scratch))
        log = stack.enter_context(error_log())
        their_commands, commands = _pipe(stack)
        acks, their_acks = _pipe(stack)
        theirs = (their_commands.fileno(), their_acks.fileno())
        argv = [*_record(), "-p", str(pid), "-F", str(hertz), "--delay=-1"]
        argv += ["--call-graph", _CALL_GRAPH[unwinding], f"--control=fd:{theirs[0]},{theirs[1]}"]
        process = stack.enter_context(
            spawn(argv, stdin=subprocess.DEVNULL, stdout=data, stderr=log, pass_fds=theirs)
        )
        their_commands.close()
        their_acks.close()
        recorder = PerfRecorder(process, commands, acks, data, log)
        recorder.require("ping")
        yield recorder


def _pipe(stack: ExitStack) -> tuple[IO[bytes], IO[bytes]]:
    reading, writing = os.pipe()
    return (
        stack.enter_context(os.fdopen(reading, "rb", buffering=0)),
        stack.enter_context(os.fdopen(writing, "wb", buffering=0)),
    )
