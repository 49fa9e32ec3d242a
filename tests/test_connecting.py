"""Option files, passwords and TLS. Every test runs with both connectors."""

import subprocess
from pathlib import Path

import pytest

from binary import mtbench, start
from proxy import Proxy
from servers import FLAVORS, Server, any_flavor, program, wait_until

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
        any_flavor(),
        f"--ssl-ca={certificates}/ca.pem",
        f"--ssl-cert={certificates}/server.pem",
        f"--ssl-key={certificates}/server.key",
    ) as server:
        yield server


def outcome_of(run):
    if run.status == 0:
        return "plain" if run.context["tls_cipher"] == "none" else "tls"
    assert "error 2026" in run.err or "cannot keep to --ssl-mode" in run.err, run.err
    return "refused"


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
        status=None,
    )
    assert outcome_of(run) == outcome


@pytest.mark.parametrize(
    ("keys", "outcome"),
    [
        ("[client]\nskip-ssl", "plain"),
        ("[client]\nssl=0", "plain"),
        ("[client]\nssl-ca={other}\n[client-mariadb]\nDisable_SSL", "plain"),
        ("[client]\nskip-ssl\nssl", "tls"),
        ("[client]\nssl-mode=DISABLED\nssl=on", "tls"),
        ("[client]\nssl-mode=REQUIRED\nskip-ssl", "tls"),
        ("[client]\nssl-mode=REQUIRED\nssl-ca={other}", "tls"),
        ("[client]\nskip-ssl\nssl-ca={other}", "refused"),
        ("[client-mariadb]\nssl-verify-server-cert\nssl-ca={ca}", "refused"),
        ("[client]\nssl-verify-server-cert\nskip-ssl-verify-server-cert", "tls"),
    ],
)
def test_the_keys_of_either_client_choose_tls(tls_server, certificates, connector, keys, outcome):
    file = certificates / "my.cnf"
    file.write_text(keys.format(ca=certificates / "ca.pem", other=certificates / "other.pem"))
    login = f"-uroot -h 127.0.0.1 -P {tls_server.port} --defaults-file {file}"
    assert outcome_of(mtbench(PING, login, connector=connector, status=None)) == outcome


def test_pass_is_short_for_password(mariadb, connector, tmp_path):
    add_user(mariadb, "right")
    (tmp_path / "my.cnf").write_text("[client]\npassword=wrong\n[client-mariadb]\npass=right\n")
    login = ["--defaults-file", tmp_path / "my.cnf", "-uu", "-S", mariadb.socket]
    assert mtbench(PING, login, connector=connector).row["iterations"] > 0


def test_a_connection_that_is_lost_over_tls_is_called_lost(tls_server, connector):
    login = f"--no-defaults -uroot -h 127.0.0.1 -P {tls_server.port} --ssl-mode REQUIRED"
    before = tls_server.status("Com_do")
    running = start("--mode ping --time 1m --warmup 0", login, connector=connector)
    wait_until(lambda: tls_server.status("Com_do") > before)
    tls_server.restart()
    assert "the server stopped" in running.finish(1).err


@pytest.mark.parametrize(
    ("keys", "status"),
    [
        ("[client]\nssl-mode=REQUIRED", 1),
        ("[client]\nssl", 1),
        ("[client]\nssl-cipher=HIGH", 1),
        ("[client-mariadb]\nssl-verify-server-cert", 2),
        ("[client]\nssl-mode=PREFERRED\nssl-verify-server-cert", 2),
        ("[client]\nssl=perhaps", 2),
        ("[client]\nssl-mode=PREFERRED", 0),
    ],
)
def test_a_demand_for_tls_sends_no_login_in_plain_text(mariadb, connector, tmp_path, keys, status):
    (tmp_path / "my.cnf").write_text(keys)
    mariadb.add_user()
    logins = "SELECT IFNULL(SUM(total_connections), 0) FROM performance_schema.users WHERE user='u'"
    before = mariadb.value(logins)
    login = f"-uu -h 127.0.0.1 -P {mariadb.port} --defaults-file {tmp_path}/my.cnf"
    run = mtbench(PING, login, status=status, connector=connector)
    assert (mariadb.value(logins) > before) == (status == 0)
    assert status != 0 or outcome_of(run) == "plain"


@pytest.mark.parametrize(
    "flags", ["--ssl-mode REQUIRED", "--ssl-mode DISABLED --get-server-public-key"]
)
def test_a_first_caching_sha2_login(tls_server, connector, flags):
    program("mysql")
    add_user(tls_server)
    run = mtbench(
        PING,
        f"--no-defaults -uu -h 127.0.0.1 -P {tls_server.port}",
        [f"-p{PASSWORD}"],
        flags,
        connector=connector,
    )
    assert run.row["iterations"] > 0
