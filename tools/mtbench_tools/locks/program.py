"""Completes the bpftrace program in waits.bt for one process."""

from __future__ import annotations

import re
from enum import IntEnum
from pathlib import Path

_MAX_ADDRESSES = 8192


class Route(IntEnum):
    """How a thread went to sleep."""

    CONDITION = 1  # On a pthread condition variable.
    LATCH = 2  # On one that seems to be inside MySQL's sync_array_wait_event.
    FUTEX = 3  # On a futex word that was not zero: a lock that is held.
    EVENT = 4  # On a futex word that was zero: a signal that has not come.
    RWLOCK = 5
    SYNC = 6


# A site gets a number, so that its stack is printed once. Threads that race to number a new site
# each describe their own number in @sites, and so none is left undescribed. The stack is
# printed as a value: in a key, each version of bpftrace mangles it in its own way.
_FIND_SITE = """
  $stack = ustack(perf, 96);
  $site = @site_ids[$route, $from, $stack];
  if ($site == 0) {
    $site = ((nsecs << 12) | cpu) & 0x7fffffffffffffff;
    @site_ids[$route, $from, $stack] = $site;
    @sites[$site] = ($route, $from);
    @stacks[$site] = $stack;
  }
"""

# Rounds a time down to four significant bits, so a bucket is at most 12.5% wide.
_KEEP_FOUR_BITS = "\n".join(
    f"if ($digits >> {bits} >= 8) {{ $digits = $digits >> {bits}; $shift += {bits}; }}"
    for bits in (32, 16, 8, 4, 2, 1)
)


def build(condition_probe: str, latch_probe: str) -> str:
    """`latch_probe` is empty for a server that has no sync_array_wait_event."""
    template = Path(__file__).with_name("waits.bt").read_text(encoding="utf-8")
    values = {
        **{member.name: str(member.value) for member in Route},
        "MAX_ADDRESSES": str(_MAX_ADDRESSES),
        "CONDITION_PROBE": condition_probe,
        "LATCH_PROBE": latch_probe,
        "FIND_SITE": _FIND_SITE,
        "KEEP_FOUR_BITS": _KEEP_FOUR_BITS,
    }
    if not latch_probe:
        template = re.sub(r"(?ms)^\{\{LATCH_PROBE\}\}.*?^\}", "", template)
    code = re.sub(r"//.*", "", template)
    return re.sub(r"\{\{(\w+)\}\}", lambda match: values.get(match[1], match[0]), code)
