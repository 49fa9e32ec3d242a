"""Completes the bpftrace program in waits.bt and sessions.bt for one process."""

from __future__ import annotations

import re
from enum import IntEnum
from pathlib import Path

_MAX_ADDRESSES = 8192
_ADJACENT_NS = 100_000  # Two system calls so close together have no real work between them.


class Route(IntEnum):
    """How a thread went to sleep."""

    CONDITION = 1  # On a pthread condition variable.
    LATCH = 2  # On one that seems to be inside MySQL's sync_array_wait_event.
    FUTEX = 3  # On a futex word that was not zero: a lock that is held.
    EVENT = 4  # On a futex word that was zero: a signal that has not come.
    RWLOCK = 5
    SYNC = 6


class State(IntEnum):
    """What a session's thread is doing. In all but RUNNING and QUEUED it is blocked."""

    ELSEWHERE = 0  # Mostly for want of a statement. Zero, because a missing map entry reads so.
    RUNNING = 1
    QUEUED = 2  # For a CPU.
    WAITING = 3  # At a site.
    READING = 4
    WRITING = 5
    NAPPING = 6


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

# Every page has a latch. Past a limit, new addresses are dropped so that their time is not.
_ADMIT_LOCK = f"""
  if (!@admitted[$lock]) {{
    if (@addresses < {_MAX_ADDRESSES}) {{ @admitted[$lock] = 1; @addresses++; }}
    else {{ $lock = (uint64)0; }}
  }}
"""

_ENROL = f"""
  $was = @session[(uint64)tid];
  if ($was.0 == 0 && @armed) {{
    @errand[tid] = ((uint64){State.ELSEWHERE.value}, (uint64)0);
    @session[(uint64)tid] = (nsecs, (uint64){State.RUNNING.value}, (uint64)0, (uint64)0);
  }}
"""

# Books the part of the state $was, which $thread now leaves, that lies inside the window.
_BOOK_STATE = f"""
  $began = @start;
  $ended = nsecs;
  if ($began != 0 && $was.1 != {State.ELSEWHERE.value}) {{
    if ($began < $was.0) {{ $began = $was.0; }}
    if ($began < $ended) {{
      $span = (uint64)($ended - $began);
      @spent[$was.1, $was.2, $was.3] = sum($span);
      if ($was.1 == {State.NAPPING.value}) {{ @napped[$thread] = @napped[$thread] + $span; }}
    }}
  }}
"""

# Rounds a time down to four significant bits, so a bucket is at most 12.5% wide.
_KEEP_FOUR_BITS = "\n".join(
    f"if ($digits >> {bits} >= 8) {{ $digits = $digits >> {bits}; $shift += {bits}; }}"
    for bits in (32, 16, 8, 4, 2, 1)
)


def build(condition_probe: str, latch_probe: str) -> str:
    """`latch_probe` is empty for a server that has no sync_array_wait_event."""
    files = (Path(__file__).with_name(name) for name in ("waits.bt", "sessions.bt"))
    template = "".join(file.read_text(encoding="utf-8") for file in files)
    values = {
        **{member.name: str(member.value) for member in (*Route, *State)},
        "ADJACENT_NS": str(_ADJACENT_NS),
        "CONDITION_PROBE": condition_probe,
        "LATCH_PROBE": latch_probe,
        "FIND_SITE": _FIND_SITE,
        "ADMIT_LOCK": _ADMIT_LOCK,
        "ENROL": _ENROL,
        "BOOK_STATE": _BOOK_STATE,
        "KEEP_FOUR_BITS": _KEEP_FOUR_BITS,
    }
    if not latch_probe:
        template = re.sub(r"(?ms)^\{\{LATCH_PROBE\}\}.*?^\}", "", template)
    code = re.sub(r"//.*", "", template)
    return re.sub(r"\{\{(\w+)\}\}", lambda match: values.get(match[1], match[0]), code)
