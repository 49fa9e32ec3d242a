"""The command lines with which bench/peers.py has each client do the same work."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from harness import MTBENCH, ROOT, login

BARE = ROOT / "build/bench"
SEPARATOR = "\x1e"  # Between the statements of a script; peers_pages.lua has it too.
COLUMNS = (
    " (id INT UNSIGNED NOT NULL AUTO_INCREMENT, k INT NOT NULL DEFAULT 0, c CHAR(120) NOT NULL"
    " DEFAULT '', pad CHAR(60) NOT NULL DEFAULT '', PRIMARY KEY (id), KEY k (k)) ENGINE=InnoDB"
)


@dataclass(frozen=True)
class Work:
    """One kind of operation, as each client is told of it."""

    name: str
    counter: str  # Of the server's status, which rises by one for each. If empty, mtbench counts.
    count: int  # In a short run on one connection: about a quarter of a second's worth.
    mode: tuple[str, ...]  # For mtbench.
    script: tuple[str, ...] = ()  # For sysbench, if one statement is not all.
    before: str = ""  # That statement.
    after: str = ""  # If there is one, each statement has its own number between the two.
    pages: tuple[tuple[str, ...], ...] = ()  # Or the statements of short connections.
    schema: str = "peer"
    connections: int = 1
    rate: int = 0
    has_tls: bool = False
    certificates: Path | None = (
        None  # A folder with the client's, without which sysbench has no TLS.
    )


Client = Callable[[Path, Work, int], list[str]]  # From a socket, a work and a count.


def mtbench(socket: Path, work: Work, count: int) -> list[str]:
    flags = [*login(socket), "--threads", "1", "--pin", "off", "--quiet", *work.mode]
    if work.after:
        flags += ["--tables", str(count)]
    else:
        millis = 1000 * count // work.rate if work.rate else 250 * count // work.count
        flags += ["--warmup", "0", "--time", f"{max(millis, 1)}ms"]
    if work.connections > 1:
        flags += ["--connections", str(work.connections)]
    if work.rate:
        flags += ["--rate", str(work.rate)]
    if work.has_tls:
        flags += ["--ssl-mode", "VERIFY_CA" if work.certificates else "REQUIRED"]
    if folder := work.certificates:
        flags += ["--ssl-ca", f"{folder}/cacert.pem"]
        flags += ["--ssl-cert", f"{folder}/client-cert.pem"]
        flags += ["--ssl-key", f"{folder}/client-key.pem"]
    return [MTBENCH, *flags, "--benchmark_format=json"]


def mtbench_batched(socket: Path, work: Work, count: int) -> list[str]:
    return [*mtbench(socket, work, count), "--batch", "64"]


def other_mtbench(program: str) -> Client:
    return lambda socket, work, count: [program, *mtbench(socket, work, count)[1:]]


def sysbench(socket: Path, work: Work, count: int) -> list[str]:
    script = list(work.script)
    if work.pages:
        file = socket.with_name("pages")
        file.write_text("".join(SEPARATOR.join([*page, "", ""]) for page in work.pages))
        script = [str(ROOT / "bench/peers_pages.lua"), f"--pages={file}"]
        count = max(1, count * len(work.pages) // selects_in(work))
    elif work.before:
        script = [str(ROOT / "bench/peers.lua"), f"--before={work.before}", f"--after={work.after}"]
    flags = [f"--mysql-socket={socket}", "--mysql-user=root", f"--mysql-db={work.schema}"]
    flags += [f"--threads={work.connections}", f"--rate={work.rate}"]
    flags += [f"--mysql-ssl={'on' if work.has_tls else 'off'}"]
    length = (
        [f"--time={max(1, count // work.rate)}"] if work.rate else ["--time=0", f"--events={count}"]
    )
    return ["env", "-C", str(work.certificates or "."), "sysbench", *script, *flags, *length, "run"]


def mysqlslap(socket: Path, work: Work, count: int) -> list[str]:
    flags = [f"--create-schema={work.schema}", "--no-drop", f"--concurrency={work.connections}"]
    statements = [work.before]
    if work.after:
        statements = [f"{work.before}{i}{work.after}" for i in range(count)]
    if work.pages:
        statements = [statement for page in work.pages for statement in page]
        count = count * len(statements) // selects_in(work)
        flags.append(f"--detach={len(statements) // len(work.pages)}")
    script = socket.with_name("slap.sql")
    script.write_text(SEPARATOR.join(statements))
    flags += [f"--query={script}", f"--delimiter={SEPARATOR}", f"--number-of-queries={count}"]
    return ["mariadb-slap", *login(socket), *flags]


def selects_in(work: Work) -> int:
    return sum(statement.startswith("SELECT") for page in work.pages for statement in page)


def bare(program: str) -> Client:
    def command(socket: Path, work: Work, count: int) -> list[str]:
        sql = filter(None, [work.before, work.after])
        return [str(BARE / program), str(socket), str(work.connections), str(count), *sql]

    return command
