"""Refuses a CPU profile that cannot say what ran.

It counts samples and not frames: in a stripped server many frames are unknown, but nearly every
sample has some that are not.
"""

from __future__ import annotations

from collections import Counter

from mtbench_tools.capture import NEARLY_ALL, share
from mtbench_tools.cpp_names import UNKNOWN, is_unknown
from mtbench_tools.errors import ToolError
from mtbench_tools.folded import Stacks


def require(stacks: Stacks) -> None:
    nameless: Counter[str] = Counter()  # By innermost frame, which names the file that ran.
    for (_thread, *frames), samples in stacks.items():
        if all(map(is_unknown, frames)):
            nameless[frames[-1]] += samples
    part = share(sum(nameless.values()), sum(stacks.values()))
    if part < NEARLY_ALL:
        return
    [(file, _)] = nameless.most_common(1)
    if file == UNKNOWN:
        cause = "perf could not read their stacks; try the other --unwinding, or another perf"
    else:
        cause = (
            f"{file.strip('[]')} has no symbols there; "
            "install its debug symbols, or use a build that is not stripped"
        )
    raise ToolError(f"unknown frames: {part:.0%} of samples name no function, because {cause}")
