"""The check that keeps the parts apart must be able to fail."""

import re
from pathlib import Path

import pytest

import check_includes
from servers import ROOT


@pytest.mark.parametrize(
    ("file", "header", "complaint"),
    [
        ("src/trial/x.cc", '"mtbench/db/client.h"', None),
        ("src/modes/cache/x.cc", '"modes/cache/cache.h"', None),
        ("src/engine/x.cc", '"mtbench/db/client.h"', "engine may not use db"),
        ("include/mtbench/report/x.h", "<mtbench/trial/trial.h>", "report may not use trial"),
        ("src/steps/x.cc", '"trial/supervisor.h"', "private"),
        ("include/mtbench/trial/x.h", '"trial/supervisor.h"', "private"),
        ("src/stats/x.cc", '"../db/connector.h"', "private"),
        ("src/server/x.cc", "<mysql.h>", "only db"),
    ],
)
def test_an_include_is_held_to_the_layers(file, header, complaint):
    found = list(check_includes.breaches(Path(file), f"#include {header}\n"))
    assert [complaint in each for each in found] == ([True] if complaint else [])


def test_a_missing_include_is_found(tmp_path):
    (tmp_path / "x.h").write_text("std::vector<int> numbers;\n")
    assert "vector" in check_includes.compile_alone(tmp_path / "x.h", "base")


def test_the_architecture_page_has_the_parts_of_the_build():
    table = re.findall(
        r"(?m)^\| `(\w+)` \|.*\|(.*)\|$", (ROOT / "docs/architecture.md").read_text()
    )
    assert {part: re.findall(r"\w+", uses) for part, uses in table} == check_includes.direct_uses()
    assert {part for part, _ in table} == {p.name for p in (ROOT / "src").iterdir() if p.is_dir()}
