"""Refuses a lock capture that cannot say where any thread waited.

The share of unknown frames cannot decide that alone. A stripped server without frame pointers may
have nothing else, and still gives times and names; and when every stack is lost, MySQL's latch
waits still have two named frames of three.
"""

from __future__ import annotations

from mtbench_tools.capture import NEARLY_ALL, share
from mtbench_tools.errors import ToolError
from mtbench_tools.locks.address_space import AddressSpace
from mtbench_tools.locks.dump import Dump


def require(dump: Dump, space: AddressSpace, unknown_frame_share: float) -> None:
    # Even a walk that fails has its first address, and that lies in a file of the process.
    sleeps = stackless = 0
    for (site, _), durations in dump.sleeps.items():
        sleeps += durations.count
        if not (site.stack and space.image_at(site.stack[0])):
            stackless += durations.count
    if share(stackless, sleeps) >= NEARLY_ALL:
        raise ToolError(
            f"unknown frames: bpftrace gave no stack for {stackless} of {sleeps} sleeps; install "
            "a version that docs/profiling.md lists as tried, or use performance_schema"
        )
    program = space.program
    if unknown_frame_share >= NEARLY_ALL and program and not program.elf.functions.symbols:
        raise ToolError(
            f"unknown frames: {program.path} has no symbols; "
            "install its debug symbols, or use a build that is not stripped"
        )
