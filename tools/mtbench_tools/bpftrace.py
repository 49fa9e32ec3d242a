"""Runs bpftrace. Its probes and maps belong to its descriptors, and so end when it does."""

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

from mtbench_tools.child import error_log, filter_through, last_words, read_reply, spawn
from mtbench_tools.errors import NoPermissionError, ToolError, UnavailableError, require_program

MAX_MAP_KEYS = 1 << 17
_TRACEFS = Path("/sys/kernel/tracing")
_MOUNT_THEN_RUN = f'mount -t tracefs tracefs {_TRACEFS} && exec "$@"'
_FIRST_PID_NAMESPACE = "pid:[4026531836]"
_TRIAL = "tracepoint:syscalls:sys_enter_futex /pid == 0/ { @n = count(); } BEGIN { exit(); }"
_SETTINGS = {
    "BPFTRACE_MAP_KEYS_MAX": str(MAX_MAP_KEYS),
    "BPFTRACE_MAX_MAP_KEYS": str(MAX_MAP_KEYS),  # The same, in later versions.
    "BPFTRACE_PERF_RB_PAGES": "512",
    # Its names for frames are not used, so they should cost as little as they can.
    "BPFTRACE_CACHE_USER_SYMBOLS": "1",
    "BPFTRACE_NO_CPP_DEMANGLE": "1",
}


class Switch(IntEnum):
    """First arguments of getpriority, far from any that it accepts."""

    START = 1001
    STOP = 1002
    EXIT = 1003


def _command() -> list[str]:
    bpftrace = require_program("bpftrace", "bpftrace")
    if os.geteuid() != 0:
        raise NoPermissionError("eBPF needs root; run this with sudo")
    if (_TRACEFS / "events").is_dir():
        return [bpftrace]
    # The mount is private, and goes when bpftrace does.
    unshare = require_program("unshare", "util-linux")
    return [unshare, "--mount", "/bin/sh", "-c", _MOUNT_THEN_RUN, "sh", bpftrace]


def check() -> None:
    """Loads a trial program, because no one setting tells whether bpftrace may."""
    if platform.machine() != "x86_64":
        raise UnavailableError("only x86-64 stacks can be read; use performance_schema here")
    command = _command()
    if str(Path("/proc/self/ns/pid").readlink()) != _FIRST_PID_NAMESPACE:
        raise NoPermissionError(
            "eBPF knows only the host's process ids; run this on the host, "
            "or in a container started with --privileged --pid=host"
        )
    try:
        filter_through([*command, "-e", _TRIAL])
    except ToolError as error:
        if any(word in str(error).lower() for word in ("permitted", "permission", "lockdown")):
            raise NoPermissionError(
                f"the kernel refuses eBPF ({error}); run this with sudo on the host, "
                "or in a container started with --privileged --pid=host"
            ) from None
        raise UnavailableError(
            f"{error}; boot a kernel with CONFIG_BPF_EVENTS and CONFIG_FTRACE_SYSCALLS"
        ) from None


@dataclass
class Tracer:
    _process: subprocess.Popen[bytes]
    _token: int
    _log: IO[bytes]
    seconds: float = 0.0  # From start to stop.
    _started: float = 0.0

    @property
    def pid(self) -> int:
        return self._process.pid

    def start(self) -> None:
        if self._process.poll() is not None:
            raise ToolError(f"bpftrace ended early: {last_words(self._log)}")
        self._flip(Switch.START)
        self._started = time.monotonic()

    def stop(self) -> None:
        self._flip(Switch.STOP)
        self.seconds = time.monotonic() - self._started

    def lines(self) -> Iterator[bytes]:
        """What bpftrace prints, as it does so. Use it or finish, not both."""
        assert self._process.stdout is not None
        yield from self._process.stdout

    def detach(self) -> None:
        # Not by SIGINT, which bpftrace overlooks if it arrives while an event is being printed.
        self._flip(Switch.EXIT)

    def finish(self) -> str:
        """Detaches, and returns the maps that bpftrace prints as it ends."""
        self.detach()
        output, _ = self._process.communicate()
        if self._process.returncode != 0:
            raise ToolError(f"bpftrace failed: {last_words(self._log)}")
        return output.decode(errors="replace")

    def _flip(self, switch: Switch) -> None:
        with suppress(OSError):  # The call is meant to fail; the probe on it has run by then.
            os.getpriority(switch, self._token)


@contextmanager
def attach(pid: int, source: str) -> Iterator[Tracer]:
    """Attaches every probe, with recording off.

    The program prints "attached" in BEGIN, and watches getpriority for the switch. {{PID}},
    {{TOKEN}} and the names of Switch in it are filled in here.
    """
    token = 1 + secrets.randbits(30)
    values = {"PID": pid, "TOKEN": token, **{switch.name: switch.value for switch in Switch}}
    source = re.sub(r"\{\{(\w+)\}\}", lambda match: str(values[match[1]]), source)
    argv = [*_command(), "-q", "-f", "json", "-B", "none", "-p", str(pid), "-e", source]
    with (
        error_log() as log,
        spawn(
            argv,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=log,
            env={**os.environ, **_SETTINGS},
        ) as process,
    ):
        assert process.stdout is not None
        # bpftrace passes on what BEGIN printed only once all the probes are attached.
        greeting = b""
        while not (b"attached\\n" in greeting and greeting.endswith(b"\n")):
            reply = read_reply(process.stdout.fileno(), "bpftrace")
            if not reply:
                raise ToolError(f"bpftrace could not attach: {last_words(log)}")
            greeting += reply
        yield Tracer(process, token, log)
