"""The parsers, names and arithmetic behind the capture tools."""

from __future__ import annotations

import ctypes
import math
import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from mtbench_tools import cpp_names, folded
from mtbench_tools.bpftrace_output import Message
from mtbench_tools.cpu import perf_script, report
from mtbench_tools.cpu.unwinding import Unwinding
from mtbench_tools.debug_symbols import Symbols
from mtbench_tools.locks import dump, naming
from mtbench_tools.locks.classify import Classifier, Kind
from mtbench_tools.locks.durations import Durations
from mtbench_tools.locks.program import Route, State
from mtbench_tools.stages import UNNAMED

seeds = pytest.mark.parametrize("seed", range(10))


def text(rng: random.Random, alphabet: str) -> str:
    return "".join(rng.choices(alphabet, k=rng.randint(1, 12)))


@seeds
def test_folded_stacks_keep_depth_and_weight_whatever_the_names(seed: int) -> None:
    rng = random.Random(seed)
    for _ in range(100):
        stack = tuple(text(rng, "a1 ;.\t\n\r\u2028é") for _ in range(rng.randint(1, 5)))
        weight = rng.randint(1, 10**12)
        parsed = folded.loads(folded.dumps({stack: weight}))
        assert [(len(s), w) for s, w in parsed.items()] == [(len(stack), weight)]
        assert folded.loads(folded.dumps(parsed)) == parsed


@pytest.mark.parametrize(
    ("symbol", "name"),
    [
        ("_Z15log_write_up_tomb.part.62", "log_write_up_to"),
        ("_ZN14TTASEventMutexI13GenericPolicyE4waitEPKcjj", "TTASEventMutex<GenericPolicy>::wait"),
        ("_ZN12_GLOBAL__N_13Foo3barB5cxx11Ev", "Foo::bar"),
        ("_ZN3FooclEv", "Foo::operator()"),
        ("_ZN1AI1BIiEE1fEv", "A<B<int>>::f"),
        ("pthread_cond_wait@@GLIBC_2.3.2", "pthread_cond_wait"),
        ("memcpy@plt", "memcpy@plt"),
        ("[libc.so.6]", "[libc.so.6]"),
        ("_Znonsense", "_Znonsense"),
    ],
)
def test_symbols_become_readable(symbol: str, name: str) -> None:
    assert cpp_names.readable([symbol]) == {symbol: name}


@seeds
def test_each_symbol_gets_its_own_name_whatever_its_clone_suffix(seed: int) -> None:
    rng = random.Random(seed)
    expected = {}
    for _ in range(100):
        scopes = [text(rng, "abcXYZ") for _ in range(rng.randint(2, 4))]
        clones = rng.choices([".cold", ".isra.0", ".constprop.12", ".part.3"], k=rng.randint(0, 3))
        symbol = "_ZN" + "".join(f"{len(s)}{s}" for s in scopes) + "Eic" + "".join(clones)
        expected[symbol] = "::".join(scopes)
    assert cpp_names.readable(expected) == expected


@seeds
def test_perf_script_output_is_read_back_exactly(seed: int) -> None:
    rng = random.Random(seed)
    expected: Counter[tuple[str, ...]] = Counter()
    lost = 0
    lines = []
    for _ in range(200):
        thread = rng.choice(["connection", "ib_io 1", "dead (beef)"])
        symbols = rng.choices(["f", "add", "[unknown]"], k=rng.randint(0, 4))
        lines.append(f"{thread} {rng.randint(1, 99999):5} \n")
        lines += [f"\t{rng.getrandbits(40):16x} {s} (/a (b)/my sqld)\n" for s in symbols]
        lines.append("\n")
        frames = ["[my sqld]" if s == "[unknown]" else s for s in reversed(symbols)]
        expected[(thread, *(frames or ["[unknown]"]))] += 1
        if rng.random() < 0.1:
            lines.append(f"{thread} 12 PERF_RECORD_LOST lost 7\n")
            lost += 7
    assert perf_script.parse(lines) == perf_script.Samples(expected, lost, {})


def test_a_sample_whose_walk_stopped_short_is_still_its_sessions() -> None:
    lines = []
    for thread, symbol in ((7, "malloc"), (7, "_Z10do_commandP3THD"), (8, "malloc")):
        lines += [f"mariadbd {thread} \n", f"\t1 {symbol} (/x)\n", "\n"]
    in_sessions = perf_script.parse(lines).in_sessions
    assert in_sessions == {("mariadbd", "malloc"): 1, ("mariadbd", "do_command"): 1}


def test_cpu_shares_count_recursion_once_and_the_thread_not_at_all() -> None:
    parsing = ("t", "f", "f", "parse_sql")
    samples = perf_script.Samples({parsing: 3, ("t", "[x]", "f"): 1}, 4, in_sessions={parsing: 2})
    summary = report.summarise(samples, Unwinding.FP, 1000, Symbols(), includes_kernel=True)
    assert summary.functions == [
        report.Function("parse_sql", 0.75, 0.75, 2000, "parsing"),
        report.Function("f", 0.25, 1.0, 0, "parsing"),
        report.Function("[x]", 0.0, 0.25, 0, UNNAMED),
    ]
    assert summary.stages == [
        report.Stage("parsing", 0.75, 3000, 2000),
        report.Stage(UNNAMED, 0.25, 1000, 0),
    ]
    assert summary.statement_us == 2000
    assert (summary.unknown_frame_share, summary.lost_event_share) == (1 / 11, 0.5)


@seeds
def test_p99_is_within_its_stated_bound_after_merging(seed: int) -> None:
    rng = random.Random(seed)
    times = sorted(int(rng.lognormvariate(12, 3)) + 1 for _ in range(rng.randint(1, 3000)))
    whole, part = Durations(), Durations()
    for time in times:
        rng.choice([whole, part]).add(time)
    whole.merge(part)
    assert (whole.count, whole.total, whole.longest) == (len(times), sum(times), times[-1])
    assert whole.p99() == pytest.approx(times[math.ceil(len(times) * 99 / 100) - 1], rel=0.125)


def test_a_dump_merges_twin_sites_counts_losses_and_clips_unfinished_waits() -> None:
    stack = "\n\tab0 f(int, char)+1 (/a,b)\n\tcd0 0xcd0 ([unknown])\n"
    maps = {
        "@sites": {"1": [3, 0], "2": [3, 0]},
        "@stacks": {"1": stack, "2": stack},
        "@count": {"1,64,96": 2, "2,64,96": 1, "9,64,96": 5},
        "@time": {"1,64,96": 200, "2,64,96": 101, "9,64,96": 500},
        "@longest": {"1,64": 102, "2,64": 101},
        "@sleeps": 10,
        "@asleep": {"77": [500, 1, 128], "78": [3500, 1, 128]},
        "@spent": {"1,0,0": 70, "3,1,64": 150, "3,2,64": 50},
        "@session": {"77": [600, 3, 1, 128], "79": [2990, 1, 0, 0]},
        "@start": 1000,
        "@stop": 3000,
    }
    parsed = dump.parse(Message("map", {name: maps[name]}) for name in maps)
    site = dump.Site(Route.FUTEX, 0, (0xAB0, 0xCD0))
    figures = {key: (d.count, d.total, d.longest) for key, d in parsed.sleeps.items()}
    assert figures == {(site, 64): (3, 301, 102), (site, 128): (1, 2000, 2000)}
    assert parsed.lost == 7
    assert parsed.sessions.by_state == {State.RUNNING: 80, State.WAITING: 2200}
    assert parsed.sessions.waiting == {(site, 64): 200, (site, 128): 2000}


@pytest.mark.parametrize(
    ("route", "frames", "kind"),
    [
        (Route.LATCH, "rw_lock_x_lock_func sync_array_wait_event wait", Kind.INNODB_RWLOCK),
        (Route.LATCH, "srv_worker_thread os_event_wait_low pthread_cond_wait", None),
        (Route.LATCH, "f sync_array_wait_event pthread_cond_timedwait", None),
        (Route.LATCH, "log_write_up_to sync_array_wait_event wait", Kind.INNODB_MUTEX),
        (Route.CONDITION, "dispatch_command MDL_context::acquire_lock [x] w", Kind.METADATA_LOCK),
        (Route.CONDITION, "dispatch_command log_write_up_to wait", Kind.REDO),
        (Route.CONDITION, "dispatch_command net_flush net_real_write wait", Kind.REDO),
        (Route.CONDITION, "dispatch_command lock_wait_suspend_thread wait", Kind.ROW_LOCK),
        (Route.CONDITION, "dispatch_command get_table_share wait", Kind.CONDITION),
        (Route.CONDITION, "dispatch_command Item_func_sleep::val_int wait", None),
        (Route.CONDITION, "dispatch_command mysql_binlog_send wait", None),
        (Route.CONDITION, "lock_wait_timeout_thread wait", None),
        (Route.FUTEX, "log_writer os_event::wait_time_low [libc.so.6]", None),
        (Route.FUTEX, "open_table [libc.so.6]", Kind.MUTEX),
        (Route.FUTEX, "main std::future<void>::get syscall", None),
    ],
)
def test_mysql_waits_are_told_from_idleness(route: Route, frames: str, kind: Kind | None) -> None:
    assert Classifier(is_mariadb=False).kind(route, tuple(frames.split())) is kind


def test_mariadb_latches_are_told_from_redo_waits_without_symbols() -> None:
    classifier = Classifier(is_mariadb=True)
    assert classifier.kind(Route.FUTEX, ("[mariadbd]", "syscall")) is Kind.INNODB_LATCH
    assert classifier.kind(Route.EVENT, ("[mariadbd]", "syscall")) is Kind.REDO


def test_a_real_malloc_arena_is_known_by_its_address() -> None:
    libc = ctypes.CDLL(None)
    libc.malloc.restype = ctypes.c_size_t
    with ThreadPoolExecutor(1) as other_thread:
        block = other_thread.submit(libc.malloc, 5000).result()
    # The header of a heap starts with the address of its arena.
    arena = ctypes.c_size_t.from_address(block - block % (64 << 20)).value
    assert naming.is_malloc_arena(arena)
    assert not naming.is_malloc_arena(block)
