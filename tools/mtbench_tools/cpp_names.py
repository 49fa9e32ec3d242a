"""Readable names for symbols: scope and template arguments stay, parameter lists go."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from mtbench_tools.child import filter_through
from mtbench_tools.errors import require_program
from mtbench_tools.folded import printable

UNKNOWN = "[unknown]"

# The compiler's copies of a function, and the versions of a symbol, are all one function.
_VARIANT = re.compile(
    r"(\.(cold|part|isra|constprop|localalias|lto_priv|llvm)(\.\d+)?)*(@@?[A-Z][\w.]*)?$"
)
_NOISE = re.compile(r"\[abi:\w+\]|\(anonymous namespace\)::|__cxx11::|(?<=>) (?=>)")
_STRING = "std::basic_string<char, std::char_traits<char>, std::allocator<char>>"


def check() -> str:
    return require_program("c++filt", "binutils")


def readable(symbols: Iterable[str]) -> dict[str, str]:
    """Maps each symbol to its readable name."""
    names = {symbol: _VARIANT.sub("", printable(symbol), count=1) for symbol in set(symbols)}
    mangled = [symbol for symbol, name in names.items() if name.startswith("_Z")]
    if mangled:
        request = "".join(f"{names[symbol]}\n" for symbol in mangled).encode()
        reply = filter_through([check(), "--no-params"], request).decode(errors="replace")
        for symbol, name in zip(mangled, reply.splitlines()):
            names[symbol] = _NOISE.sub("", name).replace(_STRING, "std::string")
    return names


def unknown_in(path: str) -> str:
    """The frame for code without a symbol: its file's name, in brackets."""
    return f"[{PurePosixPath(path).name.strip('[]')}]"


def is_unknown(frame: str) -> bool:
    return frame.startswith("[")
