"""tools/report: one HTML page that needs nothing else."""

from __future__ import annotations

import argparse
from pathlib import Path

from mtbench_tools.analysis import loading, page
from mtbench_tools.errors import UsageError


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="report", description="Makes a page of mtbench's results."
    )
    parser.add_argument("folders", nargs="*", type=Path, metavar="DIR", help="folders of --out")
    parser.add_argument("-o", "--out", type=Path, default=Path("report.html"), help="(report.html)")
    parser.add_argument("--check", action="store_true", help="only check for the libraries")
    options = parser.parse_args(argv)
    if options.check:
        return
    if not options.folders:
        raise UsageError("give at least one folder that mtbench wrote with --out")
    if options.out.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"{options.out} would be overwritten with a page; give -o a name in .html")
    options.out.write_text(
        page.render([loading.load(path) for path in options.folders]), encoding="utf-8"
    )
