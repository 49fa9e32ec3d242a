"""What the scripts share that run a real PHP application, with a schema for each of its sites."""

from __future__ import annotations

import argparse
import http.client
import os
import shutil
import socket
import subprocess
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import ClassVar
from urllib.parse import urlencode

from harness import ROOT, Tools, held_server, output_of


class Application(ABC):
    """It is unpacked from Debian's packages into a folder, and not installed."""

    name: ClassVar[str]
    packages: ClassVar[tuple[str, ...]]
    sites: ClassVar[dict[str, int]]  # With their numbers of pages.

    def __init__(self, folder: Path, server: Tools) -> None:
        self.server = server
        self.own_files = ROOT / "bench" / self.name
        unpacked = folder / self.name
        self.root = unpacked / "usr/share" / self.name
        if not self.root.exists():
            unpacked.mkdir(parents=True, exist_ok=True)
            subprocess.run(["apt-get", "-qq", "download", *self.packages], cwd=unpacked, check=True)
            for package in unpacked.glob("*.deb"):
                output_of("dpkg", "--extract", package, unpacked)

    @abstractmethod
    def add_site(self, site: str, pages: int) -> None: ...

    @abstractmethod
    def visit(self, sites: list[str], requests: int, seed: int = 0) -> None: ...

    @property
    def environment(self) -> dict[str, str]:
        return {**os.environ, "MYSQL_UNIX_PORT": str(self.server.socket)}

    @contextmanager
    def serving(self) -> Iterator[int]:
        """Gives the port, on loopback."""
        with closing(socket.create_server(("127.0.0.1", 0))) as probe:
            port = probe.getsockname()[1]
        cached = "opcache.enable_cli=1"
        serve = ["php", "-d", cached, "-S", f"127.0.0.1:{port}", "-t", str(self.root)]
        with subprocess.Popen(serve, env=self.environment, stderr=subprocess.DEVNULL) as php:
            try:
                while php.poll() is None and not is_listening(port):
                    time.sleep(0.05)
                yield port
            finally:
                php.terminate()


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def request(port: int, site: str, path: str, form: dict[str, str] | None = None) -> str:
    headers = {"Host": site, "Content-Type": "application/x-www-form-urlencoded"}
    with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        body = urlencode(form) if form else None
        connection.request("POST" if form else "GET", path, body, headers)
        reply = connection.getresponse()
        page = reply.read().decode()
    if reply.status not in (200, 302):
        sys.exit(f"Site {site} answered {path} with status {reply.status}")
    return page


@contextmanager
def logging_to(server: Tools, file: Path) -> Iterator[None]:
    server.sql(f"SET GLOBAL slow_query_log_file='{file}', long_query_time=0, slow_query_log=1")
    yield
    server.sql("SET GLOBAL slow_query_log=0")


@contextmanager
def production(folder: Path, mysqld: Path | None) -> Iterator[Tools]:
    """The server that has the sites."""
    flags = ["--durability", "relaxed", *(["--mysqld", str(mysqld)] if mysqld else [])]
    with held_server(folder / "production", *flags) as address:
        yield Tools(address, mysqld)


def record(kind: type[Application], description: str | None) -> None:
    """The main function of an application's script."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "folder", type=Path, help="for the application, its sandbox and the results"
    )
    parser.add_argument("--mysqld", type=Path, help="the server, if not the installed one")
    parser.add_argument("--requests", type=int, default=1000)
    options = parser.parse_args()
    folder = options.folder.resolve()
    if (folder / "production").exists():
        sys.exit(f"{folder} has its sites already; name another folder")
    if not shutil.which("php"):
        sys.exit("PHP is missing; install php-cli and php-mysql")

    folder.mkdir(parents=True, exist_ok=True)
    with production(folder, options.mysqld) as server:
        application = kind(folder, server)
        for site, pages in kind.sites.items():
            application.add_site(site, pages)
            # The statistics of a table that has just been filled lag behind, as do its plans.
            tables = server.sql(f"SHOW TABLES FROM {site}").split()
            server.sql(f"USE {site}; ANALYZE TABLE `{'`, `'.join(tables)}`")
        server.dump(folder / "sites-before.sql", "--routines", "--databases", *kind.sites)
        with logging_to(server, folder / "slow.log"):
            application.visit(list(kind.sites), options.requests)
        server.dump(folder / "sites.sql", "--routines", "--databases", *kind.sites)
    output_of("gzip", folder / "sites-before.sql", folder / "sites.sql")
    print(
        f"{folder} has slow.log, the dumps sites-before.sql.gz and sites.sql.gz from before and "
        "after it, and the sandbox production/ with the sites"
    )
