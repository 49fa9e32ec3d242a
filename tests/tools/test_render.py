"""Drawing folded stacks, with the real renderer."""

from __future__ import annotations

import random
from pathlib import Path

import pytest

from capture_harness import run_tool, svg_texts
from mtbench_tools import render


def test_users_text_stays_text(tmp_path: Path) -> None:
    title = "</text><script>$(id) & 'x' \\1"
    source = tmp_path / "a b.folded"
    source.write_text("main;Map<K, V>::operator-> 70\nmain;<b>&\"'é 20\nmain;worker 2 10\n")
    result = run_tool("flamegraph", "--render", source, "--title", title, "--unit", "µs")
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
    texts = svg_texts((tmp_path / "a b.svg").read_text())
    assert title in texts
    assert "Map<K, V>::operator-> (70 µs, 70.00%)" in texts
    assert "<b>&\"'é (20 µs, 20.00%)" in texts
    assert "worker\N{NO-BREAK SPACE}2 (10 µs, 10.00%)" in texts


def test_any_names_give_a_well_formed_picture() -> None:
    rng = random.Random(1)

    def name() -> str:
        return "".join(rng.choices("ab<>&'\"\\; 1é表\x00\x01\n]", k=rng.randint(1, 60)))

    stacks: dict[tuple[str, ...], int] = {(name(), name()): rng.randint(1, 9) for _ in range(40)}
    svg = render.flame_graph(stacks, name(), "us")
    assert f"all ({sum(stacks.values())} us, 100%)" in svg_texts(svg)


def test_the_difference_compares_shares_not_counts(tmp_path: Path) -> None:
    (tmp_path / "before").write_text("main;grew 10\nmain;same 50\nmain;shrank 40\n")
    (tmp_path / "after").write_text("main;grew 300\nmain;same 500\nmain;shrank 200\n")
    files = (tmp_path / "before", tmp_path / "after")
    assert run_tool("flamegraph", "--diff", *files, "--out", tmp_path).returncode == 0
    texts = svg_texts((tmp_path / "diff.svg").read_text())
    assert "grew (300 samples, 30.00%; +20.00%)" in texts
    assert "shrank (200 samples, 20.00%; -20.00%)" in texts


@pytest.mark.parametrize(
    ("content", "complaint"), [("", "no samples"), ("a 0\n", "no samples"), ("a 1\nb\n", "line 2")]
)
def test_bad_input_draws_nothing(content: str, complaint: str, tmp_path: Path) -> None:
    (tmp_path / "x.folded").write_text(content)
    result = run_tool("flamegraph", "--render", tmp_path / "x.folded")
    assert result.returncode == 1
    assert complaint in result.stderr
    assert not (tmp_path / "x.svg").exists()
