"""Tables for a terminal or a pull request."""

from __future__ import annotations

import re
from dataclasses import dataclass


@dataclass
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]

    def as_text(self) -> str:
        lines = [self.header, *self.rows]
        widths = [max(len(line[i]) for line in lines) for i in range(len(self.header))]
        padded = ("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
        return "\n  ".join(re.sub(r"[\x00-\x1f\x7f]", " ", p) for p in (self.title, *padded))

    def as_markdown(self) -> str:
        def line(cells: list[str]) -> str:
            return "| " + " | ".join(map(_escape_markdown, cells)) + " |"

        title = f"**{_escape_markdown(self.title)}**"
        rule = "|" + "---|" * len(self.header)
        return "\n".join([title, "", line(self.header), rule, *map(line, self.rows)])


def _escape_markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&@#!~]", lambda match: "\\" + match[0], " ".join(text.split()))
