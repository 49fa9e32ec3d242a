import os
import shutil
import signal
import subprocess
import time

import pytest

from binary import mtbench, start
from hosts import local_ranks
from servers import FLAVORS, ROOT, Server, any_flavor, program, skip_loudly, wait_until

PING = "--mode ping --time 10ms --threads 1"

both_connectors = pytest.mark.parametrize("connector", FLAVORS)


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
    (folder / "index").touch()
    (folder / "ca.cnf").write_text("[ca]\ndefault_ca=d\n[d]\ndatabase=index\ndefault_md=sha256\n")
    sign = "openssl ca -config ca.cnf -cert ca.pem -keyfile ca.key -crldays 2"
    for step in ("-gencrl -out none.crl", "-revoke server.pem", "-gencrl -out server.crl"):
        subprocess.run(f"{sign} {step}".split(), cwd=folder, check=True, capture_output=True)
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


@both_connectors
@pytest.mark.parametrize("flags", ["", "--prepared"])
def test_a_connection_that_waits_for_a_lock_lets_its_thread_serve_the_holder(
    tls_server, connector, flags
):
    bank = ROOT / "tests/tenants"
    run = mtbench(
        f"--no-defaults -h 127.0.0.1 -P {tls_server.port} -u root --ssl-mode REQUIRED --timeout 10",
        f"--mode traffic --tenants 1 --tenant {bank}/bank.sql --workload {bank}/bank-workload.sql",
        f"--prefix bank --connections 8 --threads 1 --time 500ms --warmup 0 {flags}",
        connector=connector,
    )
    assert run.rows[0]["abandoned"] == 0 < run.rows[0]["iterations"]


def test_a_wait_that_is_interrupted_is_no_timeout(tls_server, tmp_path):
    (tmp_path / "sleep.sql").write_text("SELECT SLEEP(0.5);\n")
    running = start(
        f"--no-defaults -h 127.0.0.1 -P {tls_server.port} -u root --ssl-mode REQUIRED",
        "--mode traffic --prefix sleep --tables 1 --threads 1 --time 1s --warmup 0 --workload",
        tmp_path / "sleep.sql",
    )
    sleeping = "SELECT id FROM information_schema.processlist WHERE state = 'User sleep'"
    while running.process.poll() is None:
        if tls_server.sql(sleeping):
            running.process.send_signal(signal.SIGSTOP)
            time.sleep(0.01)
            running.process.send_signal(signal.SIGCONT)
        time.sleep(0.05)
    assert running.finish().rows[0]["errors"] == 0


def test_the_other_ranks_get_the_certificates_from_the_first(tls_server, certificates):
    """Each rank but the first runs where the folder with those is hidden."""
    hide = f'[ "$OMPI_COMM_WORLD_RANK" = 0 ] || mount -t tmpfs tmpfs {certificates}; exec "$@"'
    if subprocess.run(["unshare", "--mount", "true"]).returncode != 0:
        skip_loudly("no permission for namespaces")
    tls_server.sql("DROP USER IF EXISTS certified", "CREATE USER certified REQUIRE X509")
    flags = f"--no-defaults -h localhost -P {tls_server.port} -u certified --mode ping --time 50ms"
    files = f"--ssl-ca {certificates}/ca.pem --ssl-cert {certificates}/server.pem"
    wrapper = [*local_ranks(2), "unshare", "--mount", "sh", "-ec", hide, "-"]
    run = mtbench(flags, files, f"--ssl-key {certificates}/server.key", wrapper=wrapper)
    assert run.row["client_ranks"] == 2


def outcome_of(run):
    if run.status == 0:
        assert ("without TLS" in " ".join(run.out.split())) == (run.context["tls_cipher"] == "none")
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
@both_connectors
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
        ("[client]\nssl-ca={ca}\nssl-crl={folder}/none.crl", "tls"),
        ("[client]\nssl-ca={ca}\nssl-crl={folder}/server.crl", "refused"),
        ("[client]\nssl-capath={folder}", "refused"),
        ("[client]\nssl-fp=00\n[mtbench]\nssl-fp=", "tls"),
    ],
)
@both_connectors
def test_the_keys_of_either_client_choose_tls(tls_server, certificates, connector, keys, outcome):
    file = certificates / "my.cnf"
    authorities = {name: certificates / f"{name}.pem" for name in ("ca", "other")}
    file.write_text(keys.format(folder=certificates, **authorities))
    login = f"-uroot -h 127.0.0.1 -P {tls_server.port} --defaults-file {file}"
    assert outcome_of(mtbench(PING, login, connector=connector, status=None)) == outcome


@both_connectors
def test_a_login_reads_none_of_the_systems_authorities(tls_server, connector, tmp_path):
    os.mkfifo(tmp_path / "store")  # Whoever opens it waits for ever.
    login = f"--no-defaults -uroot -h 127.0.0.1 -P {tls_server.port}"
    env = {"SSL_CERT_FILE": str(tmp_path / "store")}
    run = mtbench(PING, login, connector=connector, env=env, wrapper=("timeout", "-sKILL", "30"))
    assert outcome_of(run) == "tls"


@pytest.mark.parametrize("how", ["", "--prepared --reach connect"])
@both_connectors
def test_many_connections_take_turns_over_tls(tls_server, connector, how, tmp_path):
    (tmp_path / "slow.sql").write_text("SELECT SLEEP(0.2), REPEAT('x', 100000);")
    login = f"--no-defaults -uroot -h 127.0.0.1 -P {tls_server.port} --ssl-mode REQUIRED"
    load = "--mode traffic --tables 1 --time 400ms --warmup 0 --threads 1 --connections 10"
    run = mtbench(load, login, how, "--workload", tmp_path / "slow.sql", connector=connector)
    assert outcome_of(run) == "tls"
    assert run.rows[0]["rows_returned_per_op"] == 1
    assert run.rows[0]["items_per_second"] * run.rows[0]["mean_us"] / 1e6 > 5


@both_connectors
def test_every_login_is_a_whole_handshake(tls_server, certificates, connector):
    login = f"--no-defaults -uroot -h localhost -P {tls_server.port} --ssl-mode VERIFY_CA"
    load = "--mode traffic --tables 1 --time 300ms --warmup 0 --threads 1 --reach connect"
    names = ("Ssl_finished_accepts", "Ssl_session_cache_hits")
    before = [tls_server.status(name) for name in names]
    run = mtbench(load, login, "--ssl-ca", certificates / "ca.pem", connector=connector)
    handshakes, resumed = (tls_server.status(n) - b for n, b in zip(names, before, strict=True))
    assert handshakes > run.rows[0]["iterations"] > 1
    assert resumed == 0


@both_connectors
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
        ("[client]\nssl-fp=00", 2),
        ("[client]\nssl-crl=/dev/null", 2),
        ("[client]\ntls-version=1.3", 2),
        ("[client]\nssl-mode=PREFERRED", 0),
    ],
)
@both_connectors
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
@both_connectors
def test_a_first_caching_sha2_login(tls_server, connector, flags):
    program("mysql")
    tls_server.sql("DROP USER IF EXISTS u", "CREATE USER u IDENTIFIED BY 'p$#z'")
    run = mtbench(
        PING,
        f"--no-defaults -uu -h 127.0.0.1 -P {tls_server.port}",
        "-pp$#z",
        flags,
        connector=connector,
    )
    assert run.row["iterations"] > 0


@pytest.fixture(scope="module")
def connector_3_4():
    """An environment in which the binary loads that version in place of its own."""
    prefix = program("mysql").parents[2] / "connector-3.4"  # Beside it, and from the same place.
    if not (prefix / "lib/mariadb").exists():
        conda = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))))
        create = "create --yes --quiet --override-channels --channel conda-forge --prefix"
        subprocess.run([conda, *create.split(), prefix, "mariadb-connector-c=3.4"], check=True)
    return {"LD_LIBRARY_PATH": str(prefix / "lib/mariadb")}


@pytest.mark.parametrize(
    ("mode", "host", "ca", "variable", "outcome"),
    [
        ("REQUIRED", "127.0.0.1", "other", None, "tls"),
        ("VERIFY_CA", "127.0.0.1", "ca", None, "tls"),
        ("VERIFY_CA", "127.0.0.1", "other", None, "refused"),
        ("VERIFY_IDENTITY", "localhost", "ca", None, "tls"),
        ("VERIFY_IDENTITY", "127.0.0.1", "ca", None, "refused"),
        ("VERIFY_CA", "localhost", "other", "MARIADB_TLS_DISABLE_PEER_VERIFICATION", "refused"),
    ],
)
def test_connector_3_4_skips_no_check(
    tls_server, certificates, connector_3_4, mode, host, ca, variable, outcome
):
    env = connector_3_4 | ({variable: "1"} if variable else {})
    assert "Connector/C 3.4" in mtbench("--version", env=env).out
    login = f"--no-defaults -uroot -h {host} -P {tls_server.port} --ssl-mode {mode} --ssl-ca"
    run = mtbench(PING, login, certificates / f"{ca}.pem", env=env, status=None)
    assert outcome_of(run) == outcome


def test_a_dump_keeps_to_the_demand_for_tls(tls_server, certificates):
    tls_server.add_user("ALL ON *.*")
    cipher = "ECDHE-RSA-CHACHA20-POLY1305"  # No client's first choice.
    tls_server.sql(f"ALTER USER u REQUIRE CIPHER '{cipher}'")
    (certificates / "dump.cnf").write_text(f"[client]\ntls-version=TLSv1.2\nssl-cipher={cipher}")
    run = mtbench(
        f"--defaults-file {certificates}/dump.cnf",
        f"--ssl-cert {certificates}/server.pem --ssl-key {certificates}/server.key",
        f"-h localhost -P {tls_server.port} -u u --ssl-mode VERIFY_IDENTITY",
        f"--ssl-ca {certificates}/ca.pem --mode backup,drop --tables 2 --durability off --mysqld",
        program(tls_server.flavor),
        connector=tls_server.flavor,
    )
    assert run.phase("restore")["verified_tables"] == 2
