"""Numbers for people."""

from __future__ import annotations


def plain(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
