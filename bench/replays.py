#!/usr/bin/env python3
"""Checks the replay of a slow log, on what bench/wordpress.py or bench/mediawiki.py has left.

fidelity  replays the log on the dump from after it, from before it, and on generated rows
soak      replays it for ten minutes, as fast as it goes
cpu       sets the server's CPU time for a request beside that under the application itself
shared    does the same with the server and its client on the same CPUs, which may idle
digest    compares the counts and the speed of reading with pt-query-digest (percona-toolkit)
"""

from __future__ import annotations

import argparse
import gzip
import json
import os
import re
import subprocess
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from harness import MTBENCH, login, output_of, spread, timed
from mediawiki import MediaWiki
from php_sites import production
from wordpress import WordPress

TRAFFIC = ("--mode", "traffic")


@dataclass
class Recording:
    folder: Path
    mysqld: Path | None
    scratch: Path

    @property
    def log(self) -> Path:
        return self.folder / "slow.log"

    @property
    def dump(self) -> Path:
        return self.folder / "sites.sql.gz"

    @property
    def sandbox(self) -> list[str]:
        return ["--durability", "relaxed", *(["--mysqld", str(self.mysqld)] if self.mysqld else [])]

    def dump_without_rows(self) -> Path:
        bare = self.scratch / "bare.sql"
        dumped = gzip.decompress(self.dump.read_bytes())
        bare.write_bytes(re.sub(rb"(?ms)^INSERT INTO .*?;$", b"", dumped))
        return bare

    def replay(self, dump: Path, *flags: str) -> list[dict[str, Any]]:
        """Gives the rows of mtbench-run.json, also those of a run that gave no answer."""
        with TemporaryDirectory(dir=self.scratch) as out:
            files = ["--tenant", str(dump), "--workload", str(self.log), "--out", out]
            done = subprocess.run([MTBENCH, *files, *flags], capture_output=True, text=True)
            if done.returncode > 1:
                raise SystemExit(done.stderr)
            run = json.loads((Path(out) / "mtbench-run.json").read_text())
        return list(run["trials"][0]["rows"])


def show(title: str, row: dict[str, Any], *names: str) -> None:
    figures = (f"{name} {row['figures'][name]:.4g}" for name in names if name in row["figures"])
    print(f"{title}: {', '.join(figures)}{'; no answer' if 'error' in row else ''}")


def fidelity(recording: Recording) -> None:
    names = ("fidelity", "replayed_share", "failed_share", "capacity_tenants")
    examined = ("rows_examined_per_op", "logged_rows_examined_per_op")
    for dump in (recording.dump, recording.folder / "sites-before.sql.gz"):
        row = recording.replay(dump, *TRAFFIC, "--rate", "100", *recording.sandbox)[0]
        show(dump.name, row, *names, *examined)
    bare = recording.dump_without_rows()
    search = ["--mode", "capacity", "--tenant-rows", "100", "--tenants", "3", "--tenant-rate", "50"]
    show("generated rows", recording.replay(bare, *search, *recording.sandbox)[-1], *names)


def soak(recording: Recording) -> None:
    pace = ["--time", "10m", "--rate", "1000000", "--connections", "4"]
    row = recording.replay(recording.dump, *TRAFFIC, *pace, *recording.sandbox)[0]
    show("ten minutes", row, "iterations", "fidelity", "failed_share", "retries")


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


@contextmanager
def on_a_cpu_of_its_own(pid: int) -> Iterator[None]:
    """As on a busy database host: no client shares the server's CPU, and that never sleeps."""
    *others, last = sorted(os.sched_getaffinity(0))
    output_of("taskset", "--all-tasks", "--cpu-list", "--pid", str(last), str(pid))
    spin = ["taskset", "--cpu-list", str(last), "chrt", "--idle", "0", "sh", "-c"]
    with subprocess.Popen([*spin, "while :; do :; done"]) as spinner:
        os.sched_setaffinity(0, others)
        try:
            yield
        finally:
            spinner.terminate()


def cpu(recording: Recording, is_apart: bool = True, rounds: int = 7, requests: int = 300) -> None:
    kind = WordPress if (recording.folder / WordPress.name).exists() else MediaWiki
    ratios: list[float] = []
    with production(recording.folder, recording.mysqld) as server:
        application = kind(recording.folder, server)
        own = login(server.socket)
        pid = server.pid()
        with on_a_cpu_of_its_own(pid) if is_apart else nullcontext():
            application.visit(list(kind.sites), 50, seed=int(time.time()))
            for _ in range(rounds):
                before, began = cpu_seconds(pid), time.monotonic()
                application.visit(list(kind.sites), requests, seed=int(time.time()))
                real = (cpu_seconds(pid) - before) / requests * 1e6
                seconds = time.monotonic() - began
                rate = f"{requests / seconds:.1f}"
                pace = ["--rate", rate, "--time", f"{seconds:.0f}s", "--seed", str(len(ratios))]
                row = recording.replay(recording.dump, *TRAFFIC, *pace, *own)[0]
                replayed = row["figures"]["server_cpu_us_per_op"]
                print(f"{rate} a second: {real:.0f} us real, {replayed:.0f} us replayed")
                ratios.append(replayed / real)
        output_of(MTBENCH, *own, "--mode", "drop")
    print(f"replayed to real: {spread(ratios, 2)}")


def shared(recording: Recording) -> None:
    cpu(recording, is_apart=False)


def digest(recording: Recording) -> None:
    tool = ["pt-query-digest", "--no-version-check", "--progress", "time,9999", "--limit", "100%"]
    classes = json.loads(output_of(*tool, "--output", "json", recording.log))["classes"]
    row = recording.replay(recording.dump, *TRAFFIC, "--time", "1s", *recording.sandbox)[0]
    # The two spell a fingerprint differently, so each of mtbench's goes through the other's rules.
    listing = recording.scratch / "fingerprints.sql"
    listing.write_text("".join(each["fingerprint"] + ";\n" for each in row["statements"]))
    spelled = output_of("pt-fingerprint", listing).splitlines()

    def plain(fingerprint: str) -> str:
        return re.sub(r"\s|`|\b(?:small|medium|large)\.", "", fingerprint)[:1000]

    ours: Counter[str] = Counter()
    theirs: Counter[str] = Counter()
    for fingerprint, each in zip(spelled, row["statements"], strict=True):
        ours[plain(fingerprint)] += each["logged_count"]
    for each in classes:
        if not each["fingerprint"].startswith("administrator command"):
            theirs[plain(each["fingerprint"])] += each["query_count"]
    differing = [text for text in ours | theirs if ours[text] != theirs[text]]
    print(
        f"{len(spelled)} fingerprints here and {len(theirs)} there; {len(differing)} counts differ"
    )
    for text in differing:
        print(f"  {ours[text]} against {theirs[text]}: {text[:100]}")

    bare = recording.dump_without_rows()
    read = [MTBENCH, *TRAFFIC, "--dry-run", "--tenant", str(bare), "--workload"]
    large = recording.scratch / "large.log"
    original = recording.log.read_bytes()

    def grow_to(size: int) -> None:
        """Each copy has connections of its own."""
        with large.open("wb") as file:
            for copy in range(1, size // len(original) + 2):
                file.write(re.sub(rb"((?:Thread_id:|  Id:) +)", rb"\g<1>%d0000" % copy, original))

    grow_to(50 << 20)
    ratios = [timed(*tool, large)[0] / timed(*read, large)[0] for _ in range(3)]
    print(f"{large.stat().st_size >> 20} MiB: {spread(ratios)} times as fast")
    grow_to(2_000_000_000)
    print("2 GB: {:.1f} s, {:.0f} MiB".format(*timed(*read, large)))


def main() -> None:
    known: list[Callable[[Recording], None]] = [fidelity, soak, cpu, shared, digest]
    checks = {check.__name__: check for check in known}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("check", choices=checks)
    parser.add_argument("folder", type=Path, help="that the application's script has filled")
    parser.add_argument("--mysqld", type=Path, help="the one that it was given")
    options = parser.parse_args()
    folder = options.folder.resolve()
    with TemporaryDirectory(dir=folder) as scratch:
        checks[options.check](Recording(folder, options.mysqld, Path(scratch)))


if __name__ == "__main__":
    main()
