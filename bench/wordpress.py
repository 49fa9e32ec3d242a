#!/usr/bin/env python3
"""Makes WordPress sites of three sizes, visits them, and leaves their dump and their slow log.

Needs `tools/setup`, and Debian's php-cli and php-mysql. WordPress listens on loopback, and sends
nothing out.
"""

from __future__ import annotations

import random
import shutil
import subprocess
from functools import cache
from typing import ClassVar

from php_sites import Application, record, request


class WordPress(Application):
    name = "wordpress"
    packages = ("wordpress", "wordpress-theme-twentytwentyone")
    sites: ClassVar = {"small": 10, "medium": 250, "large": 2500}

    def add_site(self, site: str, pages: int) -> None:
        shutil.copy(self.own_files / "wp-config.php", self.root)
        self.server.sql(f"CREATE DATABASE {site}")
        populate = ["php", str(self.own_files / "populate.php"), str(self.root), site, str(pages)]
        subprocess.run(populate, env=self.environment, check=True)

    def visit(self, sites: list[str], requests: int, seed: int = 0) -> None:
        """Mostly page views, with some searches and comments."""
        choose = random.Random(seed)
        published = "SELECT ID FROM {}.wp_posts WHERE post_status='publish' AND post_type='post'"
        posts_of = cache(lambda site: self.server.sql(published.format(site)).split())
        with self.serving() as port:
            for number in range(requests):
                site = choose.choice(sites)
                post = choose.choice(posts_of(site))
                paths = ["/", f"/?p={post}", "/?cat=2", "/?s=goba", "/wp-comments-post.php"]
                (path,) = choose.choices(paths, [25, 50, 10, 10, 5])
                comment = {
                    "comment_post_ID": post,
                    "author": "Visitor",
                    "email": "visitor@example.com",
                    "comment": f"Remark {seed}.{number}",
                }
                request(port, site, path, comment if path == paths[-1] else None)


if __name__ == "__main__":
    record(WordPress, __doc__)
