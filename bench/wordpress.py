#!/usr/bin/env python3
"""Makes WordPress sites of three sizes, visits them, and leaves their dump and their slow log.

Needs `tools/setup`, and Debian's php-cli and php-mysql. WordPress is unpacked from Debian's
packages into the given folder, and not installed. It listens on loopback, and sends nothing out.
"""

from __future__ import annotations

import argparse
import http.client
import os
import random
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode

from harness import ROOT, Tools, held_server, output_of

SITES = {"small": 10, "medium": 250, "large": 2500}  # With their numbers of posts.
PACKAGES = ("wordpress", "wordpress-theme-twentytwentyone")
OWN_FILES = ROOT / "bench/wordpress"


def unpack(folder: Path) -> Path:
    """Gives the folder with WordPress's index.php."""
    root = folder / "usr/share/wordpress"
    if not root.exists():
        folder.mkdir(parents=True, exist_ok=True)
        subprocess.run(["apt-get", "-qq", "download", *PACKAGES], cwd=folder, check=True)
        for package in folder.glob("*.deb"):
            output_of("dpkg", "--extract", package, folder)
    shutil.copy(OWN_FILES / "wp-config.php", root)
    return root


@dataclass
class WordPress:
    root: Path
    server: Tools

    @property
    def environment(self) -> dict[str, str]:
        return {**os.environ, "MYSQL_UNIX_PORT": str(self.server.socket)}

    def add_site(self, name: str, posts: int) -> None:
        self.server.sql(f"CREATE DATABASE {name}")
        populate = ["php", str(OWN_FILES / "populate.php"), str(self.root), name, str(posts)]
        subprocess.run(populate, env=self.environment, check=True)

    @contextmanager
    def serving(self) -> Iterator[int]:
        """Gives the port."""
        with closing(socket.create_server(("127.0.0.1", 0))) as probe:
            port = probe.getsockname()[1]
        serve = ["php", "-S", f"127.0.0.1:{port}", "-t", str(self.root)]
        with subprocess.Popen(serve, env=self.environment, stderr=subprocess.DEVNULL) as php:
            try:
                while php.poll() is None and not is_listening(port):
                    time.sleep(0.05)
                yield port
            finally:
                php.terminate()

    def visit(self, sites: list[str], requests: int, seed: int = 0) -> None:
        """Mostly page views, with some searches and comments."""
        choose = random.Random(seed)
        published = "SELECT ID FROM {}.wp_posts WHERE post_status='publish' AND post_type='post'"
        posts = {site: self.server.sql(published.format(site)).split() for site in sites}
        with self.serving() as port:
            for number in range(requests):
                site = choose.choice(sites)
                post = choose.choice(posts[site])
                paths = ["/", f"/?p={post}", "/?cat=2", "/?s=goba", "/wp-comments-post.php"]
                (path,) = choose.choices(paths, [25, 50, 10, 10, 5])
                comment = {
                    "comment_post_ID": post,
                    "author": "Visitor",
                    "email": "visitor@example.com",
                    "comment": f"Remark {seed}.{number}",
                }
                request(port, site, path, urlencode(comment) if path == paths[-1] else None)


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def request(port: int, site: str, path: str, form: str | None) -> None:
    headers = {"Host": site, "Content-Type": "application/x-www-form-urlencoded"}
    with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("POST" if form else "GET", path, form, headers)
        reply = connection.getresponse()
        reply.read()
    if reply.status != (302 if form else 200):
        sys.exit(f"WordPress answered {path} of site {site} with status {reply.status}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for WordPress, its sandbox and the results")
    parser.add_argument("--mysqld", type=Path, help="the server, if not the installed one")
    parser.add_argument("--requests", type=int, default=300)
    options = parser.parse_args()
    folder = options.folder.resolve()
    if (folder / "production").exists():
        sys.exit(f"{folder} has its sites already; name another folder")
    if not shutil.which("php"):
        sys.exit("PHP is missing; install php-cli and php-mysql")

    root = unpack(folder / "wordpress")
    flags = ["--durability", "relaxed", *(["--mysqld", options.mysqld] if options.mysqld else [])]
    with held_server(folder / "production", *map(str, flags)) as address:
        server = Tools(address, options.mysqld)
        wordpress = WordPress(root, server)
        for name, posts in SITES.items():
            wordpress.add_site(name, posts)
        log = folder / "production/slow.log"
        server.sql(f"SET GLOBAL slow_query_log_file='{log}', long_query_time=0, slow_query_log=1")
        wordpress.visit(list(SITES), options.requests)
        server.sql("SET GLOBAL slow_query_log=0")
        log.rename(folder / "slow.log")
        server.dump(folder / "sites.sql", "--routines", "--databases", *SITES)
    output_of("gzip", folder / "sites.sql")
    print(f"{folder} has sites.sql.gz and slow.log, and the sandbox production/ with the sites")


if __name__ == "__main__":
    main()
