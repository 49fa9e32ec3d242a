"""Option files and passwords. Every test runs with both connectors."""

from pathlib import Path

import pytest

from binary import mtbench, start
from proxy import Proxy
from servers import FLAVORS, wait_until

PASSWORD = "p$ ;#\"'\\é z"
PING = "--mode ping --time 10ms --threads 1"

pytestmark = pytest.mark.parametrize("connector", FLAVORS)


def add_user(server, password=PASSWORD):
    escaped = password.replace("\\", "\\\\").replace("'", "''")
    server.sql("DROP USER IF EXISTS u", f"CREATE USER u IDENTIFIED BY '{escaped}'")


@pytest.mark.sanitized
def test_a_password_works_by_every_route_and_shows_nowhere(mariadb, connector, tmp_path):
    add_user(mariadb)
    escaped = PASSWORD.replace("\\", "\\\\").replace('"', '\\"')
    (tmp_path / "my.cnf").write_bytes(
        f'[CLIENT]\r\n loose_password = "{escaped}" # mine\r\npager=less\r\n'.encode("utf-8-sig")
    )
    (tmp_path / "x.toml").write_text(f'password = "{escaped}"\n')
    login = ["-S", mariadb.socket, "-uu", "--out", tmp_path / "out"]
    for flags, options in [
        ([f"-p{PASSWORD}"], {}),
        ([f"--password={PASSWORD}"], {}),
        (["--password", PASSWORD], {}),
        (["-p"], {"typed": PASSWORD + "\n"}),
        ([], {"env": {"MYSQL_PWD": PASSWORD, "HOME": str(tmp_path)}}),
        (["--defaults-file", tmp_path / "my.cnf"], {"env": {"MYSQL_PWD": "wrong"}}),
        (["--config", tmp_path / "x.toml"], {}),
    ]:
        run = mtbench(PING, login, flags, connector=connector, **options)
        assert "é z" not in run.out + run.err + (tmp_path / "out/result.json").read_text()
    assert "é z" not in mtbench(PING, [f"--pasword={PASSWORD}"], status=2, connector=connector).err

    running = start("--mode ping --time 1m --rate 5", login, [f"-p{PASSWORD}"], connector=connector)
    wait_until(
        lambda: mariadb.value("SELECT COUNT(*) FROM information_schema.processlist WHERE user='u'")
    )
    assert "é z" not in Path(f"/proc/{running.process.pid}/cmdline").read_text()
    running.process.terminate()
    running.finish(143)


def test_flags_beat_files_and_later_files_beat_earlier_ones(mariadb, connector, tmp_path):
    add_user(mariadb, "right")
    (tmp_path / "extra.cnf").write_text(
        f"[client]\nsocket={mariadb.socket}\nuser=nobody\npassword=right\n"
    )
    (tmp_path / ".my.cnf").write_text(f"!includedir {tmp_path}/more\n")
    (tmp_path / "more").mkdir()
    (tmp_path / "more/a.cnf").write_text("[mtbench]\nuser=u\n[mysqldump]\nuser=nobody\n")
    options = {"connector": connector, "env": {"HOME": str(tmp_path), "MYSQL_PWD": "right"}}
    flags = [*PING.split(), "-S", mariadb.socket, "--defaults-extra-file", tmp_path / "extra.cnf"]
    mtbench(flags, **options)
    assert "using password: NO" in mtbench(flags, "--password=", status=1, **options).err
    mtbench(flags, "-uroot --password=", **options)


def test_a_bad_option_file_is_an_error(connector, tmp_path):
    file = tmp_path / "my.cnf"
    flags = [*PING.split(), "-S", tmp_path / "none", "--defaults-file", file]
    assert "cannot read" in mtbench(flags, status=2, connector=connector).err
    for text, complaint in (
        (f"!include {file}", "circle"),
        ("password=secret", "before any group"),
        ("[client", "lacks its ]"),
    ):
        file.write_text(text)
        error = mtbench(flags, status=2, connector=connector).err
        assert complaint in error
        assert "secret" not in error


def test_ipv6_bare_and_bracketed(mariadb, connector):
    with Proxy(mariadb, host="::1") as proxy:
        for host in ("::1", "[::1]"):
            assert (
                mtbench(PING, proxy.flags, "-h", host, connector=connector).context["transport"]
                == "tcp"
            )


def test_pass_is_short_for_password(mariadb, connector, tmp_path):
    add_user(mariadb, "right")
    (tmp_path / "my.cnf").write_text("[client]\npassword=wrong\n[client-mariadb]\npass=right\n")
    login = ["--defaults-file", tmp_path / "my.cnf", "-uu", "-S", mariadb.socket]
    assert mtbench(PING, login, connector=connector).row["iterations"] > 0
