"""Stages of a server's work, and the symbols that naming them needs."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

import pytest

from mtbench_tools import debug_symbols
from mtbench_tools.debug_symbols import Symbols
from mtbench_tools.stages import UNNAMED, stage_of

STORE = "dd::cache::Storage_adapter::store<dd::Table>"
GET = "dd::cache::Storage_adapter::get<dd::Item_name_key>"


@pytest.mark.parametrize(
    ("frames", "stage"),
    [
        (f"ha_create_table {STORE} open_table {GET} malloc", "storing the dictionary entry"),
        (f"do_command open_tables open_table {GET} open_table", "reading the dictionary entry"),
        ("do_command open_tables open_table handler::ha_open [mariadbd]", "opening the table"),
        ("open_table dict_stats_update dict_stats_save trx_commit", "saving statistics"),
        ("do_command trans_commit_stmt log_write_up_to", "committing"),
        ("do_command mysql_create_user handler::ha_rnd_next", "managing accounts"),
        ("open_table Table_ref::prepare_view_security_context", "looking up the definer"),
        ("log_flusher fdatasync finish_task_switch", "writing the redo log"),
        ("srv_worker_thread row_purge_step buf_page_get_gen", "purging old rows"),
        ("_int_malloc", "allocating memory"),
        ("main [x]", UNNAMED),
        ("", UNNAMED),
    ],
)
def test_a_stage_is_the_purpose_and_not_the_means(frames: str, stage: str) -> None:
    assert stage_of(tuple(frames.split())) == stage


@pytest.mark.skipif(not shutil.which("dpkg-query"), reason="asks Debian's package manager")
def test_a_stripped_program_has_a_package_only_if_one_owns_it(tmp_path: Path) -> None:
    packaged = Path("/usr/bin/dpkg-query")
    copy = Path(shutil.copy(packaged, tmp_path))
    assert debug_symbols.of_program(packaged, os.getpid()) == Symbols(True, "dpkg-dbgsym")
    assert debug_symbols.of_program(copy, os.getpid()) == Symbols(True, "")


def test_a_program_with_symbols_needs_no_advice(planted_program: Path) -> None:
    assert debug_symbols.of_program(planted_program, os.getpid()).advice() == []
