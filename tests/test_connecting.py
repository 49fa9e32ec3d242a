"""Option files, passwords and TLS. Every test runs with both connectors."""

import subprocess
from pathlib import Path

import pytest

from binary import mtbench, start
from proxy import Proxy
from servers import FLAVORS, Server, wait_until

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


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tls")
    new = "openssl req -x509 -newkey rsa:2048 -nodes -days 2".split()
    signed = "-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE".split()
    signed += ["-addext", "subjectAltName=DNS:localhost"]
    for name, subject, more in (
        ("ca", "ca", []),
        ("other", "other", []),
        ("server", "localhost", signed),
    ):
        subprocess.run(
            [
                *new,
                "-subj",
                f"/CN={subject}",
                "-keyout",
                f"{name}.key",
                "-out",
                f"{name}.pem",
                *more,
            ],
            cwd=folder,
            check=True,
            capture_output=True,
        )
    return folder


@pytest.fixture(scope="module")
def tls_server(certificates):
    with Server(
        "mysql",
        f"--ssl-ca={certificates}/ca.pem",
        f"--ssl-cert={certificates}/server.pem",
        f"--ssl-key={certificates}/server.key",
    ) as server:
        yield server


@pytest.mark.parametrize(
    ("mode", "host", "ca", "outcome"),
    [
        ("DISABLED", "127.0.0.1", None, "plain"),
        ("preferred", "127.0.0.1", None, "tls"),
        ("REQUIRED", "127.0.0.1", "other", "tls"),
        ("VERIFY_CA", "127.0.0.1", "ca", "tls"),
        ("VERIFY_CA", "localhost", "other", "refused"),
        ("VERIFY_IDENTITY", "localhost", "ca", "tls"),
        ("VERIFY_IDENTITY", "127.0.0.1", "ca", "refused"),
        ("VERIFY_IDENTITY", "localhost", "other", "refused"),
    ],
)
def test_each_ssl_mode_means_the_same(tls_server, certificates, connector, mode, host, ca, outcome):
    trust = ["--ssl-ca", certificates / f"{ca}.pem"] if ca else []
    run = mtbench(
        PING,
        f"--no-defaults -uroot -h {host} -P {tls_server.port} --ssl-mode {mode}",
        trust,
        connector=connector,
        status=int(outcome == "refused"),
    )
    if outcome == "refused":
        assert "error 2026" in run.err
    else:
        assert (run.context["tls_cipher"] == "none") == (outcome == "plain")


def test_a_server_without_tls_gets_no_plaintext_run(mariadb, connector):
    login = f"--no-defaults -uroot -h 127.0.0.1 -P {mariadb.port} --ssl-mode"
    before = mariadb.status("Com_do")
    mtbench(PING, login, "REQUIRED", status=1, connector=connector)
    assert mariadb.status("Com_do") == before
    assert mtbench(PING, login, "PREFERRED", connector=connector).context["tls_cipher"] == "none"


@pytest.mark.parametrize(
    "flags", ["--ssl-mode REQUIRED", "--ssl-mode DISABLED --get-server-public-key"]
)
def test_a_first_caching_sha2_login(tls_server, connector, flags):
    add_user(tls_server)
    run = mtbench(
        PING,
        f"--no-defaults -uu -h 127.0.0.1 -P {tls_server.port}",
        [f"-p{PASSWORD}"],
        flags,
        connector=connector,
    )
    assert run.row["iterations"] > 0
