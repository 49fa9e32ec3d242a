"""Real servers for the tests, started without any of mtbench's code."""

import fcntl
import getpass
import os
import shutil
import socket
import subprocess
import tempfile
import time
import warnings
from contextlib import suppress
from functools import cache
from pathlib import Path

import pymysql
import pytest

ROOT = Path(__file__).resolve().parents[1]
FLAVORS = ["mariadb", "mysql"]


def skip_loudly(reason):
    warnings.warn(f"NOT TESTED: {reason}", stacklevel=2)
    pytest.skip(reason)


def find_mysql():
    """MTBENCH_MYSQL picks another version."""
    return fetch_mysql(os.environ.get("MTBENCH_MYSQL", "8.4"))


@cache
def fetch_mysql(version):
    """None outside CI, on a machine without conda."""
    fetch = [ROOT / "tools/fetch-mysql", version]
    done = subprocess.run(fetch, capture_output=True, text=True)
    if done.returncode == 3 and not os.environ.get("CI"):
        return None
    assert done.returncode == 0, done.stderr
    return Path(done.stdout.strip()) / "bin/mysqld"


def installed(flavor):
    if flavor == "mysql":
        return find_mysql() or skip_loudly("MySQL, which needs micromamba, mamba or conda")
    found = shutil.which("mariadbd", path=os.environ["PATH"] + ":/usr/sbin")
    assert found, "the tests need MariaDB: run tools/setup --tests"
    return Path(found)


@cache
def program(flavor):
    """The installed server with its tools, but its new data folders are copies of one."""
    real = installed(flavor)
    base = Path(os.environ["MTBENCH_TESTS_FOLDER"], flavor)
    with Path(f"{base}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not base.exists():
            for name in ("bin", "real", "data"):
                (base / name).mkdir(parents=True)
            (base / "data").chmod(0o777)
            for tool in {real, *real.parents[1].glob("bin/m[ay][rs]*")}:
                if tool.name in (real.name, "mariadb-install-db"):
                    (base / "real" / tool.name).symlink_to(tool)
                    shutil.copy(ROOT / "tests/copying-server", base / "bin" / tool.name)
                else:
                    (base / "bin" / tool.name).symlink_to(tool)
    return base / "bin" / real.name


def any_flavor():
    """For a test that prefers MySQL, and can do without."""
    return "mysql" if find_mysql() else "mariadb"


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value


def fill(disk):
    with suppress(OSError), (disk / "ballast").open("wb", buffering=0) as ballast:
        while True:
            ballast.write(bytes(1 << 20))


def query(socket_path, *statements):
    """Gives the rows of the last statement."""
    login = {"unix_socket": str(socket_path), "user": "root", "autocommit": True}
    with pymysql.connect(**login) as connection, connection.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)
        return list(cursor.fetchall())


def children_of(pid):
    """The command line of each, by its process id."""
    found = {}
    for thread in Path(f"/proc/{pid}/task").iterdir():
        with suppress(OSError):
            for child in (thread / "children").read_text().split():
                found[int(child)] = Path(f"/proc/{child}/cmdline").read_text().split("\0")
    return found


def is_running(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    return False


class Server:
    """On a Unix socket, and on a free port of the loopback addresses."""

    def __init__(self, flavor, *options, parent="/var/tmp", wrapper=()):
        self.flavor = flavor
        self._wrapper = wrapper
        self.program = program(flavor)
        self.folder = Path(tempfile.mkdtemp(prefix="server-", dir=parent))
        self.socket = self.folder / "socket"
        self.flags = ["--no-defaults", "-S", self.socket, "-u", "root"]
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self._common = [
            "--no-defaults",
            f"--datadir={self.folder}/data",
            f"--loose-user={getpass.getuser()}",  # With --user, the installer would run chown.
            f"--tmpdir={self.folder}",
        ]
        self._options = options
        if flavor == "mariadb":
            install = [
                self.program.with_name("mariadb-install-db"),
                *self._common,
                "--auth-root-authentication-method=normal",
                "--skip-test-db",
            ]
        else:
            install = [self.program, *self._common, "--initialize-insecure"]
        subprocess.run(install, check=True, capture_output=True)
        self.start()

    def start(self, *more_options):
        network = [
            f"--socket={self.socket}",
            f"--port={self.port}",
            "--bind-address=127.0.0.1",
            "--loose-mysqlx=OFF",
        ]
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(
                [
                    *self._wrapper,
                    self.program,
                    *self._common,
                    *network,
                    *self._options,
                    *more_options,
                ],
                stdout=log,
                stderr=log,
            )
        wait_until(self._answers)
        self._first_settings = self._settings()

    def _settings(self):
        """Without the positions in the binary log, which move by themselves."""
        return set(self.sql("SHOW GLOBAL VARIABLES WHERE variable_name NOT LIKE 'gtid%'"))

    def _answers(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        with suppress(pymysql.OperationalError):
            return self.sql("SELECT 1")
        return False

    def kill(self):
        self.process.kill()
        self.process.wait()

    def restart(self, *more_options):
        self.kill()
        self.start(*more_options)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        shutil.rmtree(self.folder)

    def sql(self, *statements):
        return query(self.socket, *statements)

    def value(self, statement):
        return self.sql(statement)[0][0]

    def status(self, name):
        return int(self.sql(f"SHOW GLOBAL STATUS LIKE '{name}'")[0][1])

    def add_user(self, *grants):
        """Makes the account u anew. Each grant is what stands between GRANT and TO."""
        self.sql("DROP USER IF EXISTS u", "CREATE USER u", *(f"GRANT {g} TO u" for g in grants))

    def schemas(self):
        own = {"mysql", "sys", "information_schema", "performance_schema"}
        return {name for (name,) in self.sql("SHOW DATABASES")} - own

    def tables(self):
        """The names of the default catalog's tables, as the server lists them."""
        listing = r"""SELECT CONCAT(table_schema, '.', table_name) FROM information_schema.tables
                      WHERE table_schema LIKE 'mtbench\_%' AND table_name LIKE 'mt\_%'"""
        return {name for (name,) in self.sql(listing)}

    def tablespaces(self):
        return {file.stem for file in (self.folder / "data").glob("mtbench*.ibd")}

    def reset(self):
        """Tests share a server, in an order that varies, so each starts from this state."""
        for name, value in self._first_settings - self._settings():
            is_number = value.replace(".", "").isdigit()
            self.sql(f"SET GLOBAL {name} = {value if is_number else repr(value)}")
        drops = (f"DROP DATABASE `{name}`" for name in self.schemas())
        self.sql("SET foreign_key_checks = 0", *drops)
        temporary = self.sql("SELECT user, host FROM mysql.user WHERE user LIKE 'tmp_mtbench%'")
        self.sql("DO 0", *(f"DROP USER {user}@`{host}`" for user, host in temporary))
        self.sql("DO 0", *(f"DROP TABLESPACE {name}" for name in self.tablespaces()))


def catalog_of(tables, per_schema=100):
    return {f"mtbench_{i // per_schema}.mt_{i}" for i in range(tables)}
