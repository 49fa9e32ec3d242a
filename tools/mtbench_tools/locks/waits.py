"""Makes sense of a dump: drops idleness, and says of each wait what it was for."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from mtbench_tools.cpp_names import UNKNOWN, is_unknown
from mtbench_tools.folded import Stack
from mtbench_tools.locks import classify, naming, stacks
from mtbench_tools.locks.address_space import AddressSpace
from mtbench_tools.locks.classify import Kind
from mtbench_tools.locks.dump import Dump
from mtbench_tools.locks.durations import Durations

_MARIADB_VARIABLE = "rpl_global_gtid_slave_state"  # Exported even by a stripped server.


@dataclass(frozen=True)
class Wait:
    kind: Kind
    name: str
    caller: str
    stage: str
    stack: Stack
    durations: Durations
    in_statements: int  # Nanoseconds for which it kept threads that serve clients blocked.


def interpret(
    dump: Dump, space: AddressSpace, names: Mapping[int, str], wait_functions: Collection[str]
) -> list[Wait]:
    is_mariadb = any(
        symbol.name == _MARIADB_VARIABLE
        for image in space.images
        for symbol in image.elf.variables.symbols
    )
    classifier = classify.Classifier(is_mariadb, wait_functions)
    frames = stacks.resolve((site for site, _ in dump.sleeps), space)
    kinds = {site: classifier.kind(site.route, stack) for site, stack in frames.items()}
    blocked = [
        (kind, address if kind.has_address else 0, site, address)
        for site, address in dump.sleeps
        if (kind := kinds[site])
    ]
    lock_names = naming.name_locks((wait[:2] for wait in blocked), space, names)

    waits = []
    for kind, address, site, slept_on in blocked:
        stack = frames[site]
        labels = classify.callers(stack)
        if (kind, address) in lock_names:
            labels.insert(0, lock_names[kind, address])
        if classify.is_page_latch(kind, labels):
            labels.insert(0, "page latch")
        name = labels[0] if labels else _last_resort(stack, address)
        # A stack of one frame is a walk that failed, and must count among the unknown.
        shown = stack if len(stack) > 1 else (UNKNOWN, *stack)
        caller = labels[1] if len(labels) > 1 else ""
        times = dump.sleeps[site, slept_on], dump.sessions.waiting[site, slept_on]
        waits.append(Wait(kind, name, caller, classify.stage(kind, stack), shown, *times))
    return waits


def _last_resort(stack: Stack, address: int) -> str:
    if address:
        return f"{address:#x}"
    return next((frame for frame in stack if not is_unknown(frame)), UNKNOWN)
