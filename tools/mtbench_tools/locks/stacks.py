"""Turns the addresses of a site into function names."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from itertools import takewhile

from mtbench_tools import cpp_names
from mtbench_tools.folded import Stack
from mtbench_tools.locks.address_space import AddressSpace
from mtbench_tools.locks.dump import Site
from mtbench_tools.locks.program import Route

_LATCH_WAIT = "sync_array_wait_event"
_CALL_OPCODE = 0xE8
_CALL_LENGTH = 5


def resolve(sites: Iterable[Site], space: AddressSpace) -> dict[Site, Stack]:
    """Gives each site its frames, outermost first."""
    walkable = space.program is not None and space.program.elf.has_frame_pointers

    @cache
    def symbol_at(address: int) -> str:
        """Empty outside any file: there the chain of frame pointers has led astray."""
        image = space.image_at(address)
        if image is None:
            return ""
        function = image.function_at(address)
        return function.name if function else cpp_names.unknown_in(image.path)

    def symbols(site: Site) -> list[str]:
        innermost, *returns = site.stack or (0,)  # The kernel's table of stacks may have no room.
        if not walkable:
            returns = []  # Whatever lay where a frame would be; it can look like a real caller.
        # A return address may lie just past its function, so the byte before it is looked up.
        callers = list(takewhile(bool, (symbol_at(address - 1) for address in returns)))
        # glibc sets up no frame, so a walk from inside it skips the function that called it.
        if site.route is Route.LATCH and not returns:
            # With no walk to say otherwise, the probe on the latch's wait function is believed.
            between = [_LATCH_WAIT, symbol_at(site.called_from - 1)]
        elif site.route is Route.CONDITION and site.called_from not in returns[:1]:
            between = [symbol_at(site.called_from - 1)]
        else:
            between = [_callee(returns[0], space)] if callers else []
        return [symbol_at(innermost) or cpp_names.UNKNOWN, *filter(None, between), *callers]

    mangled = {site: symbols(site) for site in set(sites)}
    names = cpp_names.readable(symbol for stack in mangled.values() for symbol in stack)
    return {site: tuple(names[s] for s in reversed(stack)) for site, stack in mangled.items()}


def _callee(return_address: int, space: AddressSpace) -> str:
    """The function that was called just before `return_address`, if the call was direct."""
    image = space.image_at(return_address)
    code = image.read(return_address - _CALL_LENGTH, _CALL_LENGTH) if image else b""
    if image is None or len(code) != _CALL_LENGTH or code[0] != _CALL_OPCODE:
        return ""
    entry = return_address + int.from_bytes(code[1:], "little", signed=True)
    function = image.function_at(entry)
    return function.name if function and function.address == entry else ""
