"""Tells from a stack what a sleeping thread was waiting for. Stages are in stages.py."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import Enum

from mtbench_tools.cpp_names import is_unknown
from mtbench_tools.folded import Stack
from mtbench_tools.locks.program import Route
from mtbench_tools.stages import stage_of


class Kind(Enum):
    MUTEX = "mutex"
    RWLOCK = "rwlock"
    INNODB_MUTEX = "innodb-mutex"
    INNODB_RWLOCK = "innodb-rwlock"
    INNODB_LATCH = "innodb-latch"  # MariaDB's mutexes and rw-latches sleep in the same way.
    METADATA_LOCK = "metadata-lock"
    TABLE_LOCK = "table-lock"
    ROW_LOCK = "row-lock"
    CONDITION = "condition"
    SYNC = "sync"
    REDO = "redo"
    GROUP_COMMIT = "group-commit"

    @property
    def has_address(self) -> bool:
        """Whether the address slept on is the lock's own, and not that of some helper."""
        return self in (Kind.MUTEX, Kind.RWLOCK) or self.value.startswith("innodb-")

    @property
    def is_io(self) -> bool:
        return self in (Kind.SYNC, Kind.REDO, Kind.GROUP_COMMIT)


# What a wait on a condition variable means, by the innermost frame that starts with one of these.
# None is sleep by choice. A wait that matches nothing is a background thread with nothing to do.
_CONDITION_RULES = [
    (re.compile(pattern), kind)
    for pattern, kind in (
        (r"MDL_wait::timed_wait|MDL_context::acquire_lock", Kind.METADATA_LOCK),
        (r"wait_for_lock$|thr_lock$|thr_multi_lock$", Kind.TABLE_LOCK),
        (r"lock_wait_suspend_thread|lock_wait$", Kind.ROW_LOCK),
        (r"rw_pr_wrlock", Kind.RWLOCK),
        (r"net_real_write", Kind.REDO),  # MariaDB holds a commit's reply until it is durable.
        (r"log_write_up_to|log_wait_for_|log_free_check|log_buffer_reserve", Kind.REDO),
        (
            r"(Commit_s|S)tage_manager::enroll_for|.*::write_transaction_to_binlog",
            Kind.GROUP_COMMIT,
        ),
        (r"Item_func_sleep::|Interruptible_wait::|Item_\w*(pos|gtid|gtid_set)_wait::", None),
        (r"Item_wait_for_|mysql_binlog_send|Binlog_sender::|com_binlog_dump", None),
        (r"dispatch_command", Kind.CONDITION),
    )
]

_EVENT_WAIT = re.compile(r"os_event(_|::)(timed_)?wait")

# The machinery of waiting and syncing, which says nothing about who wanted the lock.
_PLUMBING = re.compile(
    r"""_*(GI_+)?(pthread_|lll_|futex_|libc_) | syscall$ | f(data)?sync$ | std:: | __gthread
    | (inline_mysql|native|my|safe|pfs|psi)_(mutex|cond|rw|rwlock|prlock)_ | rw_pr_ | mutex_enter
    | os_event | sync_array_ | (pfs_)?rw_lock_ | \w+Mutex< | IB_mutex_guard | Mutex_lock::
    | srw_ | ssux_lock | sux_lock | MDL_wait:: | MDL_context::acquire_lock | ut::
    | mtr_t::\w*lock | .*::Autolocker::
    | (pfs_)?os_file_(flush|fsync|sync) | my_sync$ | (inline_)?mysql_file_sync
    | log_wait_for_ | group_commit_lock:: | binary_semaphore::""",
    re.VERBOSE,
)

# Every page has a latch, and the function that takes it is the same for all.
_PAGE_FETCH = re.compile(r"Buf_fetch|buf_page_(get|optimistic_get|try_get)|buf_wait_for_read")


@dataclass(frozen=True)
class Classifier:
    is_mariadb: bool
    wait_functions: Collection[str] = ()  # Further functions whose condition waits are lock waits.

    def kind(self, route: Route, stack: Stack) -> Kind | None:
        """None means that the thread was idle."""
        if route is Route.SYNC:
            return Kind.SYNC
        if route is Route.RWLOCK:
            return Kind.RWLOCK
        if "sync_array_wait_event" in stack:
            if route is Route.FUTEX:
                return Kind.MUTEX  # That of the array or of an event, and not the latch.
            # Its callers sleep without a time limit. This unmasks most leftovers of waits.bt.
            if stack[-1] in ("pthread_cond_timedwait", "pthread_cond_clockwait"):
                return None
            is_rw = any("rw_lock_" in frame for frame in stack[-6:])
            return Kind.INNODB_RWLOCK if is_rw else Kind.INNODB_MUTEX
        if route in (Route.CONDITION, Route.LATCH):
            return self._condition(stack)
        if any(map(_EVENT_WAIT.match, stack[-3:])):  # For the mutex inside an InnoDB event.
            return self._condition(stack)
        if stack[-1] != "syscall":  # Then glibc made the call for itself.
            return Kind.MUTEX if route is Route.FUTEX else None
        if self.is_mariadb:  # Its only bare futex that waits for a signal is that of the redo log.
            return Kind.INNODB_LATCH if route is Route.FUTEX else Kind.REDO
        if any("TTASFutexMutex" in frame for frame in stack):
            return Kind.INNODB_MUTEX
        return self._condition(stack)

    def _condition(self, stack: Stack) -> Kind | None:
        for frame in reversed(stack):
            if frame in self.wait_functions:
                return Kind.CONDITION
            for pattern, kind in _CONDITION_RULES:
                if pattern.match(frame):
                    return kind
        return None


def callers(stack: Stack) -> list[str]:
    """The named functions that led to a wait, innermost first, without its machinery."""
    return [f for f in reversed(stack) if not is_unknown(f) and not _PLUMBING.match(f)]


def is_page_latch(kind: Kind, labels: Sequence[str]) -> bool:
    """`labels` are the lock's name, if it has one, and then its callers."""
    is_latch = kind in (Kind.INNODB_RWLOCK, Kind.INNODB_LATCH)
    return is_latch and any(map(_PAGE_FETCH.match, labels[:1]))


def stage(kind: Kind, stack: Stack) -> str:
    is_held_reply = kind is Kind.REDO and "net_real_write" in stack
    return "committing" if is_held_reply else stage_of(stack)
