"""Runs a program that bpftrace has loaded at further places in a file.

bpftrace places a uprobe by its symbol's name, even when given an address. glibc has two versions
of each condition wait under one name, and bpftrace takes the first, which may be the obsolete
one. perf_event_open takes an offset in the file, which leaves no doubt.
"""

from __future__ import annotations

import ctypes
import fcntl
import os
import struct
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from mtbench_tools.errors import ToolError

_SYS_PERF_EVENT_OPEN, _SYS_BPF = 298, 321  # On x86-64.
_BPF_PROG_GET_FD_BY_ID, _BPF_TASK_FD_QUERY = 13, 20
_BPF_FD_TYPE_UPROBE = 4
_PERF_EVENT_IOC_SET_BPF = 0x40042408
_PERF_FLAG_FD_CLOEXEC = 8
_EVENT = struct.Struct("<II48xQQ")  # perf_event_attr: type, size, uprobe_path, probe_offset
_QUERY = struct.Struct("<II16xIIQ8x")  # bpf_attr: pid, fd, prog_id, fd_type, probe_offset
_UPROBE_EVENT_TYPE = Path("/sys/bus/event_source/devices/uprobe/type")
_LIBC = ctypes.CDLL(None, use_errno=True)


@contextmanager
def extend(tracer_pid: int, pid: int, file: str, offsets: Collection[int]) -> Iterator[None]:
    """Runs at all `offsets` the program that the tracer has at one of them, in process `pid`.

    The probes belong to this process's descriptors, and so end when it does.
    """
    program_id, taken = _find_program(tracer_pid, offsets)
    path = ctypes.create_string_buffer(os.fsencode(file))
    event_type = int(_UPROBE_EVENT_TYPE.read_text())
    with ExitStack() as stack:
        program = _call(_SYS_BPF, _BPF_PROG_GET_FD_BY_ID, struct.pack("<I", program_id), 4)
        stack.callback(os.close, program)
        for offset in set(offsets) - {taken}:
            attributes = _EVENT.pack(event_type, _EVENT.size, ctypes.addressof(path), offset)
            event = _call(_SYS_PERF_EVENT_OPEN, attributes, pid, -1, -1, _PERF_FLAG_FD_CLOEXEC)
            stack.callback(os.close, event)
            fcntl.ioctl(event, _PERF_EVENT_IOC_SET_BPF, program)
        yield


def _find_program(tracer_pid: int, offsets: Collection[int]) -> tuple[int, int]:
    """The id of the tracer's program on one of `offsets`, and that offset."""
    for descriptor in Path(f"/proc/{tracer_pid}/fd").iterdir():
        query = ctypes.create_string_buffer(_QUERY.pack(tracer_pid, int(descriptor.name), 0, 0, 0))
        with suppress(OSError):  # Most descriptors are not probes.
            _call(_SYS_BPF, _BPF_TASK_FD_QUERY, query, _QUERY.size)
            _, _, program_id, kind, offset = _QUERY.unpack_from(query.raw)
            if kind == _BPF_FD_TYPE_UPROBE and offset in offsets:
                return program_id, offset
    raise ToolError("bpftrace has no probe on pthread_cond_wait, so latch waits would be missed")


def _call(*arguments: object) -> int:
    result: int = _LIBC.syscall(*(ctypes.c_long(a) if isinstance(a, int) else a for a in arguments))
    if result < 0:
        raise OSError(ctypes.get_errno(), f"cannot add a uprobe: {os.strerror(ctypes.get_errno())}")
    return result
