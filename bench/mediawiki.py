#!/usr/bin/env python3
"""Makes two MediaWiki wikis, reads and edits them, and leaves their dump and their slow log.

Needs `tools/setup`, and Debian's php-cli, php-mysql, php-intl, php-mbstring and php-xml. MediaWiki
listens on loopback, and sends nothing out.
"""

from __future__ import annotations

import random
import sys
from typing import ClassVar

from harness import output_of
from php_sites import Application, record, request

WORDS = [a + b + c for a in ("ba", "de", "fi", "go") for b in ("ku", "la", "me") for c in "nprst"]


def edit(port: int, site: str, title: str, pages: int, choose: random.Random) -> None:
    links = " ".join(f"[[Page {choose.randrange(pages)}]]" for _ in range(5))
    text = " ".join(choose.choices(WORDS, k=300))
    form = {
        "action": "edit",
        "format": "json",
        "title": title,
        "text": f"{text} {links} [[Category:Topic {choose.randrange(8)}]]",
        "token": "+\\",  # That of a visitor who has not logged in.
    }
    if '"Success"' not in request(port, site, "/api.php", form):
        sys.exit(f"MediaWiki did not save {title} in {site}")


class MediaWiki(Application):
    name = "mediawiki"
    packages = ("mediawiki", "mediawiki-classes")
    sites: ClassVar = {"small": 20, "large": 300}

    @property
    def environment(self) -> dict[str, str]:
        return {**super().environment, "MW_CONFIG_FILE": str(self.own_files / "LocalSettings.php")}

    def add_site(self, site: str, pages: int) -> None:
        output_of(
            *("php", self.root / "maintenance/install.php", "--confpath", self.root.parent),
            *("--dbserver", f"localhost:{self.server.socket}", "--dbuser", "root"),
            *("--dbname", site, "--pass", "only for this benchmark", site, "Admin"),
        )
        choose = random.Random(pages)
        with self.serving() as port:
            for number in range(pages):
                edit(port, site, f"Page {number}", pages, choose)

    def visit(self, sites: list[str], requests: int, seed: int = 0) -> None:
        """One request in five changes a page or makes one."""
        choose = random.Random(seed)
        with self.serving() as port:
            for number in range(requests):
                site = choose.choice(sites)
                page = f"Page_{choose.randrange(self.sites[site])}"
                views = [
                    f"title={page}",
                    f"title={page}&action=history",
                    "title=Special:RecentChanges",
                    f"search={choose.choice(WORDS)}&fulltext=1",
                ]
                if choose.random() < 0.2:
                    title = choose.choice([page, page, f"New {seed}.{number}"])
                    edit(port, site, title, self.sites[site], choose)
                else:
                    request(port, site, "/index.php?" + choose.choices(views, [14, 2, 2, 2])[0])


if __name__ == "__main__":
    record(MediaWiki, __doc__)
