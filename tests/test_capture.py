"""--mode capture, judged by what the source and the twin's own server say."""

import json
import re
import signal
import stat
import subprocess
import threading
import time
from contextlib import ExitStack, contextmanager

import pytest

from binary import mtbench, on, start
from proxy import Proxy
from servers import program, wait_until
from test_query_logs import recording
from test_query_logs import session as unconfirmed_session

pytestmark = pytest.mark.sanitized

READER = "SELECT, SHOW VIEW, TRIGGER, EVENT"
# Rows and requests.
FLEET = {"shop_giant": (20000, 40), "shop_idle": (50, 0)}
FLEET |= {f"shop_{number}": (50, 1 + number % 3) for number in range(8)}


def capture(server, *flags, **options):
    return on(server, "--mode capture", *flags, with_results=False, **options)


@contextmanager
def session(server, schema):
    """A server logs a statement after it has answered. After this, the log has them all."""
    with unconfirmed_session(server, schema) as cursor:
        yield cursor
        cursor.connection.ping()


def load(server, dump):
    client = program(server.flavor).with_name("mysql")
    with dump.open() as script:
        subprocess.run([client, *server.flags], stdin=script, check=True)


def twin_of(folder):
    return json.loads((folder / "twin.json").read_text())


def numbers(count):
    digit = "(" + " UNION SELECT ".join(["SELECT 0 d", *"123456789"]) + ")"
    places = range(len(str(count)))
    number = " + ".join(f"{10**place} * t{place}.d" for place in places)
    tables = ", ".join(f"{digit} t{place}" for place in places)
    return f"(SELECT {number} n FROM {tables}) numbers WHERE n < {count}"


def make_shop(server, schema, rows):
    server.sql(
        f"CREATE DATABASE {schema}",
        f"USE {schema}",
        "CREATE TABLE item (id INT PRIMARY KEY, shelf INT, label CHAR(99), KEY (shelf))",
        f"INSERT INTO item SELECT n, n % 5, MD5(n) FROM {numbers(rows)}",
        "ANALYZE TABLE item",
    )


def visit_fleet(server):
    for schema, (_, requests) in FLEET.items():
        for number in range(requests):
            with session(server, schema) as cursor:
                cursor.execute(f"SELECT * FROM item WHERE id = {number} /* {schema} */")
                cursor.execute(f"SELECT COUNT(*) FROM item WHERE shelf = {number % 5}")


def spread_over_ten_seconds(log):
    """So that the rates are known, and a stall gives no statement a share of its own."""
    text = re.sub(r"(?m)^# Time: .*\n", "", log.read_text())
    text = re.sub(r"Query_time: \S+", "Query_time: 0.000100", text)
    *parts, last = re.split(r"timestamp=\d+", text)
    times = (1700000000 + round(10 * place / (len(parts) - 1)) for place in range(len(parts)))
    log.write_text("".join(f"{part}timestamp={next(times)}" for part in parts) + last)


@pytest.fixture
def fleet(request, disk):
    """Gives its slow log."""
    server = request.getfixturevalue("server" if "server" in request.fixturenames else "mariadb")
    for schema, (rows, _) in FLEET.items():
        make_shop(server, schema, rows)
    make_shop(server, "shopping", 1)
    with recording(server, disk / "slow.log"):
        visit_fleet(server)
    spread_over_ten_seconds(disk / "slow.log")
    return disk / "slow.log"


@contextmanager
def read_only(server):
    server.sql("SET GLOBAL read_only = 1")
    try:
        yield
    finally:
        server.sql("SET GLOBAL read_only = 0")


def test_a_reader_gets_a_twin_that_is_like_the_fleet(server, fleet, disk):
    twin = disk / "twin"
    server.add_user(f"{READER} ON *.*")
    with read_only(server), recording(server, disk / "general.log", "general_log"):
        run = capture(
            server, r"-u u --schemas shop\_% --classes 4 --workload", fleet, "--out", twin
        )
    assert "holds customers' data" in run.out
    assert {stat.S_IMODE(path.stat().st_mode) for path in twin.iterdir()} == {0o600}
    assert stat.S_IMODE(twin.stat().st_mode) == 0o700

    general = (disk / "general.log").read_text()
    (reader,) = re.findall(r"(\d+) Connect\tu@", general)
    sent = re.findall(rf"\s{reader} Query\t(.*)", general)
    harmless = r"SELECT |SHOW |USE |SET (SESSION|autocommit)|START TRANSACTION|SAVEPOINT|ROLLBACK"
    assert [sql for sql in sent if not re.match(harmless, sql)] == []
    assert not any(re.search(r"(?i)information_schema\.tables|FOR UPDATE", sql) for sql in sent)

    facts = twin_of(twin)
    classes = {each["name"]: each for each in facts["classes"]}
    assert classes["shop_giant"]["tenants"] == classes["shop_idle"]["tenants"] == 1
    assert sum(each["tenants"] for each in classes.values()) == len(FLEET)
    sizes = "SELECT SUM(data_length + index_length) FROM information_schema.tables WHERE "
    assert facts["fleet"]["bytes"] == server.value(sizes + r"table_schema LIKE 'shop\_%'")
    assert set(re.findall(r"/\* (\w+) \*/", (twin / "slow.log").read_text())) == set(classes) - {
        "shop_idle"
    }

    replay = on(server, "--config", twin / "twin.toml", "--mode traffic --time 1s --warmup 0")
    requests = sum(requests for _, requests in FLEET.values())
    assert replay.rows[0]["target_per_second"] == pytest.approx(requests / 10, rel=0.02)
    assert replay.rows[0]["fidelity"] == 1
    assert "keeps its settings" in replay.err
    assert "idle" not in replay.err
    assert "taken from" not in replay.err
    copies = [name for name in server.schemas() if name.startswith("mtbench_")]
    counts = [server.value(f"SELECT COUNT(*) FROM {name}.item") for name in copies]
    assert sorted(counts) == sorted(rows for rows, _ in FLEET.values())


def test_a_twin_runs_in_a_sandbox_with_its_settings_and_names_another_version(server, fleet, disk):
    twin = disk / "twin"
    server.sql("SET GLOBAL sort_buffer_size = 393216, init_connect = 'DO \"s3cret\"'")
    try:
        capture(server, "--classes 2 --workload", fleet, "--out", twin)
    finally:
        server.sql("SET GLOBAL sort_buffer_size = DEFAULT, init_connect = ''")
    settings = (twin / "my.cnf").read_text()
    assert "sort_buffer_size = 393216" in settings
    assert not re.search(r"s3cret|/|slow|port\b", settings)

    assert twin_of(twin)["machine"]["loops_per_second"] > 10_000
    facts = twin_of(twin) | {"server": "MySQL 5.7.20"}
    (twin / "twin.json").write_text(json.dumps(facts))
    flags = ["--config", twin / "twin.toml", "--mysqld", program(server.flavor)]
    run = mtbench(flags, "--mode ping,create,traffic --time 200ms --warmup 0")
    assert "taken from MySQL 5.7.20" in run.err
    assert f"has the settings of {twin}/my.cnf" in run.err
    assert next(row for row in run.rows if "fidelity" in row)["fidelity"] == 1
    for mode in ("ping", "create", "growth", "checkup"):
        assert "would take" in mtbench(flags, "--dry-run --mode", mode).out

    (twin / "twin.json").write_text(json.dumps(facts | {"format_version": 2}))
    assert "use a later release" in mtbench(flags, "--mode traffic", status=2).err


ODD_KEYS = [
    """CREATE TABLE pair (a VARCHAR(9) CHARSET latin1, b VARBINARY(16), c DATETIME(6),
         PRIMARY KEY (a, b, c))""",
    f"""INSERT INTO pair SELECT CONCAT('é''', n % 7), UNHEX(MD5(n % 11)), FROM_UNIXTIME(n / 3 + 1e9)
        FROM {numbers(500)}""",
    "CREATE TABLE chosen (a ENUM('z', 'a'), b INT, PRIMARY KEY (a, b))",
    f"INSERT INTO chosen SELECT 1 + n % 2, n FROM {numbers(100)}",
    "CREATE TABLE `no key` (`a``b` INT)",
    f"INSERT INTO `no key` SELECT n % 9 FROM {numbers(3000)}",
    "CREATE TABLE part (id BIGINT UNSIGNED PRIMARY KEY) PARTITION BY KEY () PARTITIONS 3",
    f"INSERT INTO part SELECT 18446744073709551615 - n FROM {numbers(100)}",
    """CREATE TABLE kind (id INT AUTO_INCREMENT PRIMARY KEY, f FLOAT, d DOUBLE, m DECIMAL(30, 10),
         b BIT(9), y YEAR, t TIMESTAMP(3) NULL, s SET('a', 'b'), x TEXT CHARSET utf8mb4, l LONGBLOB,
         j JSON, g POINT, twice INT AS (f * 2))""",
    "SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO', time_zone = '+05:00'",
    r"""INSERT INTO kind (id, f, d, m, b, y, t, s, x, l, j, g) VALUES
         (0, 1.2345678, 1e-300, -0.0000000001, b'101010101', 0, '2020-01-01 00:00:00.123', 'a,b',
          'a\0\r\n\Z\\''";😀{schema}', REPEAT(X'00FF27', 400000), '{"a": [1, "\\n"]}',
          POINT(1.5, 2)),
         (1, NULL, NULL, NULL, NULL, NULL, NULL, '', '', '', NULL, NULL)""",
    "CREATE TABLE old (id INT PRIMARY KEY) ENGINE=MyISAM",
    "INSERT INTO old VALUES (1)",
    "CREATE TABLE tied (id INT PRIMARY KEY, FOREIGN KEY (id) REFERENCES central.plan (id))",
    "CREATE VIEW z_first AS SELECT id FROM kind",
    "CREATE VIEW a_second AS SELECT id FROM z_first",
    "CREATE VIEW outside AS SELECT id FROM central.plan",
    "CREATE VIEW beyond AS SELECT id FROM outside",
    "CREATE TABLE gone (id INT)",
    "CREATE VIEW broken AS SELECT id FROM gone",
    "DROP TABLE gone",
    "CREATE PROCEDURE counts() BEGIN SELECT COUNT(*) FROM odd.pair; DO 1; END",
    "CREATE TRIGGER doubles BEFORE INSERT ON old FOR EACH ROW SET NEW.id = NEW.id * 2",
    "CREATE EVENT nightly ON SCHEDULE EVERY 1 DAY STARTS '2037-01-01' DO DELETE FROM old",
]


def test_the_dump_has_every_value_and_object_and_says_what_it_lacks(server, disk):
    server.sql("CREATE DATABASE central", "CREATE TABLE central.plan (id INT PRIMARY KEY)")
    server.sql("CREATE DATABASE odd", "USE odd", *ODD_KEYS)
    tables = ["pair", "chosen", "`no key`", "part", "kind", "old"]

    def contents():
        return [sorted(server.sql(f"SELECT * FROM odd.{table}"), key=repr) for table in tables]

    before = contents(), server.sql("SELECT f + 0E0 FROM odd.kind")
    run = capture(server, "--schemas odd --out", disk / "twin")
    assert "SET GLOBAL slow_query_log = OFF, long_query_time = 10" in run.out
    assert "foreign keys to other schemas: tied" in run.out
    assert "rests on that: broken, outside, beyond" in run.out

    server.sql("DROP DATABASE odd")
    load(server, disk / "twin/class-1.sql")
    assert (contents(), server.sql("SELECT f + 0E0 FROM odd.kind")) == before
    assert server.sql("CALL odd.counts()") == [(500,)]
    assert server.value("SELECT COUNT(*) FROM odd.a_second") == 2
    assert server.sql("INSERT INTO odd.old VALUES (4)", "SELECT MAX(id) FROM odd.old") == [(8,)]
    assert server.sql("SHOW EVENTS FROM odd")[0][1] == "nightly"

    on(server, "--config", disk / "twin/twin.toml", "--mode create --tenants 2")
    assert server.value("SELECT COUNT(*) FROM mtbench_1.pair") == 500
    dump = disk / "twin/class-1.sql"
    dump.write_text(dump.read_text().partition("\nDELIMITER")[0])
    assert (
        "cut short"
        in mtbench("--config", dump.with_name("twin.toml"), "--mode create", status=2).err
    )


@contextmanager
def at_statement(server, words, act):
    """A way to the server on which `act` happens once, before a statement with these words."""
    waiting = [act]

    def watch(sql):
        if words in sql and waiting:
            waiting.pop()()

    with Proxy(server, watch) as proxy:
        yield proxy
    assert not waiting


def test_the_dump_is_of_one_moment_and_keeps_no_table_from_being_altered(mariadb, disk):
    make_shop(mariadb, "shop", 500)

    def change():
        mariadb.sql("DELETE FROM shop.item WHERE id > 100")
        mariadb.sql("SET lock_wait_timeout = 5", "ALTER TABLE shop.item COMMENT 'free'")

    with at_statement(mariadb, "WHERE `id` >", change) as proxy:
        capture(proxy, "--out", disk / "twin")
    mariadb.sql("DROP DATABASE shop")
    load(mariadb, disk / "twin/class-1.sql")
    assert mariadb.value("SELECT COUNT(*) FROM shop.item") == 500


@pytest.mark.parametrize("moment", ["USE `shop`", "SHOW CREATE TABLE", "WHERE `id` >"])
def test_a_tenant_that_is_dropped_meanwhile_leaves_no_folder(mariadb, disk, moment):
    make_shop(mariadb, "shop", 500)
    with at_statement(mariadb, moment, lambda: mariadb.sql("DROP DATABASE shop")) as proxy:
        run = capture(proxy, "--out", disk / "twin", status=1)
    assert "schema shop was dropped or altered" in run.err
    assert not (disk / "twin").exists()


def test_a_missing_privilege_is_named_with_its_grant(server, disk):
    make_shop(server, "shop", 5)
    statistics = "SELECT ON mysql.innodb_table_stats"
    for grants, advice in [
        ([f"{READER} ON shop.*"], f"GRANT {statistics} TO `u`@`%`"),
        (["SELECT, SHOW VIEW, EVENT ON *.*"], "lacks TRIGGER on shop"),
        ([statistics], f"GRANT {READER} ON *.*"),
    ]:
        server.add_user(*grants)
        assert advice in capture(server, "-u u --out", disk / "twin", status=3).err
        assert not (disk / "twin").exists()
    server.add_user(statistics, f"{READER} ON shop.*")
    assert "any procedures and functions" in capture(server, "-u u --out", disk / "twin").out
    assert "is no empty folder" in capture(server, "--out", disk / "twin", status=3).err


def test_a_full_disk_leaves_no_folder(mariadb, small_disk):
    disk = small_disk("size=1m")
    make_shop(mariadb, "shop", 30000)
    assert "to spare" in capture(mariadb, "--out", disk / "twin", status=3).err
    mariadb.sql("UPDATE mysql.innodb_table_stats SET clustered_index_size = 1")
    assert "the disk is nearly full" in capture(mariadb, "--out", disk / "twin", status=1).err
    assert list(disk.iterdir()) == []


def sessions_of(server, user):
    return server.sql(f"SELECT info FROM information_schema.processlist WHERE user = '{user}'")


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_no_statement_stays_behind_a_locked_table(server, disk, ending):
    make_shop(server, "shop", 5)
    server.add_user(f"{READER} ON *.*")
    with session(server, "shop") as cursor:
        cursor.execute("LOCK TABLE item WRITE")
        running = capture(server, "-u u --out", disk / "twin", run=start)
        wait_until(lambda: any("`item`" in (sql or "") for (sql,) in sessions_of(server, "u")))
        running.process.send_signal(ending)
        running.finish(status=130 if ending == signal.SIGINT else -ending)
        wait_until(lambda: not sessions_of(server, "u"), seconds=10)
    assert not (disk / "twin/twin.toml").exists()


def test_it_pauses_while_the_server_is_busy(mariadb, disk):
    make_shop(mariadb, "shop", 5)
    with ExitStack() as stack:
        stack.enter_context(session(mariadb, "shop")).execute("DO GET_LOCK('gate', 0)")
        waiters = [
            threading.Thread(target=mariadb.sql, args=["DO GET_LOCK('gate', 60)"]) for _ in range(5)
        ]
        for waiter in waiters:
            waiter.start()
        wait_until(lambda: mariadb.status("Threads_running") > 5)
        running = capture(mariadb, "--busy-threads 4 --out", disk / "twin", run=start)
        assert "Pausing" in running.process.stderr.readline()
        time.sleep(1)
        assert not (disk / "twin").exists()
    running.finish()
    assert (disk / "twin/twin.toml").exists()


def test_a_dry_run_names_the_samples_and_opens_no_table(mariadb, fleet, disk):
    mariadb.sql("FLUSH TABLES")
    run = capture(mariadb, "--dry-run --workload", fleet, "--out", disk / "twin")
    assert "shop_giant (1 table, about" in run.out
    assert not (disk / "twin").exists()
    assert [table for table in mariadb.sql("SHOW OPEN TABLES") if "shop" in table[0]] == []


def test_the_log_may_be_a_table_or_a_general_log(server, fleet, disk):
    server.sql("TRUNCATE mysql.slow_log", "SET GLOBAL log_output = 'TABLE'")
    try:
        with recording(server, disk / "unused.log"):
            visit_fleet(server)
    finally:
        server.sql("SET GLOBAL log_output = 'FILE'")
    with recording(server, disk / "general.log", "general_log"):
        visit_fleet(server)
    for name, log in [("table", "mysql.slow_log"), ("general", disk / "general.log")]:
        capture(server, "--schemas shop_giant --out", disk / name, ["--workload", log])
        flags = "--mode traffic,drop --time 200ms --warmup 0 --rate 100"
        row = on(server, "--config", disk / name / "twin.toml", flags).rows[0]
        # Each request also has a SET of ours, and two of the client library.
        assert 40 * 3 <= row["logged_statements"] <= 40 * 6
        assert row["replayed_share"] == 1
        assert row.get("fidelity") == (1 if name == "table" else None)


def test_a_pool_keeps_its_settings_and_no_other_tenants_values(mariadb, disk):
    make_shop(mariadb, "shop", 50)
    make_shop(mariadb, "other", 50)
    with recording(mariadb, disk / "slow.log"), session(mariadb, "other") as cursor:
        for number in range(40):
            cursor.execute("SET @customer = 's3cret'")
            cursor.execute("SELECT * FROM other.item WHERE label = 's3cret'")
            cursor.execute("BEGIN")
            cursor.execute(f"UPDATE shop.item SET label = @@time_zone WHERE id = {number}")
            cursor.execute("COMMIT")
        cursor.execute("USE shop")
        cursor.execute("CREATE USER IF NOT EXISTS u IDENTIFIED BY 's3cret'")
    capture(mariadb, "--schemas shop --workload", disk / "slow.log", "--out", disk / "twin")
    assert "s3cret" not in (disk / "twin/slow.log").read_text()
    flags = "--mode traffic --time 300ms --warmup 0 --rate 500"
    run = on(mariadb, "--config", disk / "twin/twin.toml", flags)
    assert "pooled" in run.out
    assert "left out: 1 (administration)" in run.out
    assert mariadb.value("SELECT COUNT(*) FROM mtbench_0.item WHERE label = '+05:00'") == 40


def test_it_logs_in_as_the_mysql_client_does(mariadb, disk):
    make_shop(mariadb, "shop", 5)
    mariadb.sql(
        "DROP USER IF EXISTS u",
        "CREATE USER u IDENTIFIED BY 'a #\"b'",
        f"GRANT {READER} ON *.* TO u",
    )
    where = {"HOME": str(disk), "MYSQL_HOST": "127.0.0.1", "MYSQL_TCP_PORT": str(mariadb.port)}
    dry_run = "--mode capture --dry-run --no-defaults"
    assert "shop" in mtbench(dry_run, "-u root", env=where, with_results=False).out
    assert "a sandbox of" in mtbench("--mode ping --dry-run", env=where).out

    editor = [program("mysql").with_name("mysql_config_editor"), "set", "--login-path=replica"]
    editor += ["--user=u", f"--socket={mariadb.socket}", "--password"]
    home = {"HOME": str(disk)}
    subprocess.run(editor, input='a #"b\n', text=True, env=home, check=True, start_new_session=True)
    assert "shop" in mtbench(dry_run, "--login-path replica", env=home, with_results=False).out
    assert "no login 'typo'" in mtbench("--mode ping --login-path typo", env=home, status=2).err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--mode capture", "needs --out DIR"),
        ("--mode capture,create --out x", "run them apart"),
        ("--mode capture --out x --tables 5", "--tables does not apply to --mode capture"),
        ("--mode capture --out x --mask-columns a", "no effect without --mask"),
        ("--mode capture --out x --workload bench/tenants/shop.sql", "is no query log"),
        ("--mode create --mask", "--mask is for --mode capture only"),
    ],
)
def test_flags_that_would_be_ignored_are_refused(flags, message, disk):
    nowhere = ["--socket", disk / "none"]
    assert message in mtbench(flags, nowhere, status=2, with_results=False).err
