"""A shop's own log is replayed on its dump, and checked against the rows that it leaves."""

import gzip
import json
import re
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pymysql
import pytest

from binary import mtbench, on
from servers import FLAVORS, program, wait_until

pytestmark = pytest.mark.sanitized

SECRET = "s3cret"
ITEMS = 3000
SCHEMA = [
    "CREATE TABLE item (id INT PRIMARY KEY, shelf INT, KEY by_shelf (shelf))",
    "CREATE TABLE customer (id INT AUTO_INCREMENT PRIMARY KEY, email VARCHAR(60) UNIQUE)",
    """CREATE TABLE sale (id INT AUTO_INCREMENT PRIMARY KEY, buyer INT NOT NULL, zone VARCHAR(9),
         FOREIGN KEY (buyer) REFERENCES customer (id)) AUTO_INCREMENT=500""",
    # No foreign key tells that `sold` is a sale's id.
    "CREATE TABLE line (sold INT, place TINYINT, PRIMARY KEY (sold, place))",
    "CREATE TABLE visit (token CHAR(32) PRIMARY KEY)",
    "CREATE TABLE liked (item_id INT, shelf_id INT, PRIMARY KEY (item_id, shelf_id))",
    "CREATE TABLE job (id INT PRIMARY KEY)",
    "INSERT INTO item VALUES " + ",".join(f"({n}, {n % 500})" for n in range(ITEMS)),
    "INSERT INTO job VALUES " + ",".join(f"({n})" for n in range(100)),
]
TRAFFIC = "--mode traffic --time 1s --warmup 0"


def browse(cursor, number):
    cursor.execute(f"SELECT * FROM item /* for {SECRET} */ WHERE shelf = {number}")
    cursor.execute(f"SELECT * FROM customer WHERE email = 'no {SECRET}'")


def buy(cursor, number):
    token = f"{SECRET}{number:026}"
    cursor.execute("INSERT INTO visit VALUES (%s)", token)
    cursor.execute("INSERT INTO customer (email) VALUES (%s)", f"{SECRET}{number}@example.com")
    buyer = cursor.lastrowid
    cursor.execute("BEGIN")
    cursor.execute(f"INSERT INTO sale (buyer, zone) VALUES ({buyer}, @@time_zone)")
    cursor.execute("INSERT INTO line VALUES (%(id)s, 1), (%(id)s, 2)", {"id": cursor.lastrowid})
    cursor.execute("COMMIT")
    cursor.execute(f"INSERT INTO liked VALUES ({number}, 1)")
    cursor.execute("DELETE FROM job ORDER BY id LIMIT 1")
    cursor.execute("DELETE FROM visit WHERE token = %s", token)


@contextmanager
def session(server, schema):
    login = {"unix_socket": str(server.socket), "user": "root", "autocommit": True}
    with pymysql.connect(database=schema, **login) as connection, connection.cursor() as cursor:
        cursor.execute("SET time_zone = '+05:00'")
        yield cursor


@contextmanager
def recording(server, file, log="slow_query_log"):
    """Waits for the sessions to end, since the slow log gets a statement only after its reply."""
    login = {"unix_socket": str(server.socket), "user": "root"}
    with pymysql.connect(**login) as connection, connection.cursor() as unlogged:

        def sessions():
            unlogged.execute("SELECT id FROM information_schema.processlist")
            return set(unlogged.fetchall())

        unlogged.execute("SET sql_log_off=1, long_query_time=3600")
        earlier = sessions()
        unlogged.execute(f"SET GLOBAL {log}_file='{file}', long_query_time=0, {log}=1")
        try:
            yield
            wait_until(lambda: sessions() <= earlier)
        finally:
            unlogged.execute(f"SET GLOBAL {log}=0, long_query_time=10, {log}_file=DEFAULT")


@dataclass
class Shops:
    """`busy` has 80 requests on short connections and `quiet` has 20; a quarter of them buy."""

    folder: Path

    def flags(self, dump="after.sql", log="short.log"):
        return ["--tenant", self.folder / dump, "--workload", self.folder / log]

    def record(self, server):
        def dump(name):
            tool = program(server.flavor).with_name("mysqldump")
            command = [tool if tool.exists() else "mariadb-dump", *server.flags, "--databases"]
            with (self.folder / name).open("w") as file:
                subprocess.run([*command, "busy", "quiet"], stdout=file, check=True)

        for schema in ("busy", "quiet"):
            server.sql(f"CREATE DATABASE {schema}", f"USE {schema}", *SCHEMA)
        dump("before.sql")
        with (
            recording(server, self.folder / "general.log", "general_log"),
            recording(server, self.folder / "short.log"),
        ):
            for number in range(100):
                with session(server, "busy" if number % 5 else "quiet") as cursor:
                    (browse if number % 4 else buy)(cursor, number)
        with (
            recording(server, self.folder / "pooled.log"),
            session(server, "busy") as first,
            session(server, "busy") as second,
        ):
            for number in range(100, 200):
                (browse if number % 5 else buy)(first if number % 2 else second, number)
        dump("after.sql")
        # So that a stall of this machine gives no statement a share of its own.
        for log in (self.folder / "short.log", self.folder / "pooled.log"):
            log.write_text(re.sub(r"Query_time: \S+", "Query_time: 0.000100", log.read_text()))
        server.sql("DROP DATABASE busy", "DROP DATABASE quiet")
        return self


_RECORDED = {}


@pytest.fixture
def shops(request):
    server = request.getfixturevalue("server" if "server" in request.fixturenames else "mariadb")
    if server.flavor not in _RECORDED:
        folder = server.folder / "shops"
        folder.mkdir()
        _RECORDED[server.flavor] = Shops(folder).record(server)
    return _RECORDED[server.flavor]


def statements_in(out):
    row = json.loads((out / "mtbench-run.json").read_text())["trials"][0]["rows"][0]
    return row["statements"]


def assert_no_secret(run, out):
    files = [file.read_text() for file in out.rglob("*") if file.is_file()]
    assert not any(SECRET in text for text in [run.out, run.err, *files])


def assert_writes_kept_working(server, sales, cut_short):
    """In the first tenant, which is a copy of `busy`."""

    def count(rows):
        return server.value(f"SELECT COUNT(*) FROM {rows.replace('~', 'mtbench_0.')}")

    assert count("~sale") > sales
    assert count("~sale WHERE zone <> '+05:00'") == 0
    assert count("~sale WHERE 2 <> (SELECT COUNT(*) FROM ~line WHERE sold = sale.id)") == 0
    assert count("(SELECT 1 FROM ~sale GROUP BY buyer HAVING COUNT(*) > 1) twice") == 0
    assert count("~visit") <= cut_short  # Stories that the end of the time came into.
    assert count("~job") >= 60


def test_short_connections_are_replayed_as_the_servers_own_log_confirms(server, shops, tmp_path):
    out = tmp_path / "out"
    run = on(server, TRAFFIC, "--rate 600", shops.flags(), "--out", out)
    row = run.rows[0]
    assert "/reach:connect/" in row["name"]
    assert row["fidelity"] > 0.99
    assert row["replayed_share"] > 0.99
    assert not any("differs" in own for each in statements_in(out) for own in each["classes"])
    assert row["failed_share"] == 0
    assert row["rows_returned_per_op"] == pytest.approx(row["logged_rows_returned_per_op"], rel=0.3)
    assert row["rows_examined_per_op"] == pytest.approx(row["logged_rows_examined_per_op"], rel=0.5)
    assert 0.7 < run.phase("class:busy")["iterations"] / row["iterations"] < 0.9
    assert "never found" not in run.err
    assert_writes_kept_working(server, 50, cut_short=0)
    assert_no_secret(run, out)

    statements = {each["fingerprint"]: each for each in statements_in(out)}
    shelf = statements["select * from item where shelf = ?"]
    assert shelf["logged_count"] == 75
    assert shelf["count"] == pytest.approx(run.phase("read")["iterations"], rel=0.05)
    assert (shelf["rows_returned"], shelf["rows_examined"]) == (6, 6)
    assert shelf["plan"] == "item: ref by by_shelf"
    shares = [each["time_share"] for each in statements.values()]
    assert shares == sorted(shares, reverse=True)
    assert sum(shares) == pytest.approx(1)


def test_pooled_connections_keep_their_settings_and_their_ids_on_an_older_dump(server, shops):
    flags = shops.flags("before.sql", "pooled.log")
    run = on(server, TRAFFIC, "--rate 1000 --tenant-mix busy=1", flags)
    row = run.rows[0]
    assert "/connections:2/" in row["name"]
    assert "reach" not in row["name"]
    assert row["failed_share"] == 0
    assert_writes_kept_working(server, 20, cut_short=2)


def test_keys_of_other_kinds_are_fresh_and_a_queue_is_worked_off(mariadb, tmp_path):
    tables = {
        "task": "id INT AUTO_INCREMENT PRIMARY KEY, n INT",
        "invoice": "id INT AUTO_INCREMENT PRIMARY KEY, number INT UNIQUE",
        "raw": "id BINARY(16) PRIMARY KEY, n INT",
        "unhexed": "id BINARY(16) PRIMARY KEY",
        "summed": "id INT PRIMARY KEY",
    }
    (tmp_path / "app.sql").write_text(
        "".join(f"CREATE TABLE {t} ({c});" for t, c in tables.items())
    )
    log = b""
    for n in range(1, 21):
        key = b"_binary'" + bytes([0x80 + n] * 16) + b"'"
        producer = [
            b"INSERT INTO task (n) VALUES (0)",
            b"INSERT INTO invoice (number) VALUES (%d)" % n,
            b"INSERT INTO raw VALUES (%s, 0)" % key,
            b"UPDATE raw SET n = 1 WHERE id = %s" % key,
            b"INSERT INTO unhexed VALUES (UNHEX(REPLACE('0000-%028d', '-', '')))" % n,
            b"INSERT INTO summed VALUES (%d + 1)" % n,
        ]
        for connection, statements in enumerate(
            [producer, [b"DELETE FROM task WHERE id = %d" % n]]
        ):
            head = b"# User@Host: a[a] @ h []  Id: %d\n# Query_time: 0.0001\n" % (
                2 * n + connection
            )
            log += b"".join(head + sql + b";\n" for sql in statements)
    (tmp_path / "log").write_bytes(log)
    files = ["--tenant", tmp_path / "app.sql", "--workload", tmp_path / "log"]
    row = on(mariadb, TRAFFIC, "--tenants 1 --connections 1", files).rows[0]
    assert (row["failed_share"], row["empty_share"]) == (0, 0)
    rows = {table: mariadb.value(f"SELECT COUNT(*) FROM mtbench_0.{table}") for table in tables}
    assert rows["invoice"] == rows["raw"] == rows["unhexed"] > 20
    assert rows["task"] <= 1


def test_a_general_log_in_cut_and_compressed_parts_gives_its_rate(mariadb, shops, tmp_path):
    text = (shops.folder / "general.log").read_bytes()
    seconds = iter(range(1000))
    # A new second for every tenth connection.
    text = re.sub(rb"(?m)^\d{6} [ \d:]{8}\t", b"\t\t", text)
    text = re.sub(
        rb"(?m)^\t\t(?= *\d*0 Connect)", lambda _: b"240101 10:00:%02d\t" % next(seconds), text
    )
    middle = text.index(b"\n240101 10:00:05") + 1
    (tmp_path / "general.log.1.gz").write_bytes(gzip.compress(text[100:middle]))
    (tmp_path / "general.log").write_bytes(text[middle:-4])
    run = on(
        mariadb, TRAFFIC, "--tenants 6 --tenant", shops.folder / "after.sql", "--workload", tmp_path
    )
    row = run.rows[0]
    assert row["target_per_second"] == pytest.approx(3 * 100 / (next(seconds) - 2), rel=0.05)
    assert row["replayed_share"] > 0.98
    assert "fidelity" not in row
    assert "outside its entries" in run.err


def test_a_twin_that_is_unlike_production_gives_no_capacity(mariadb, shops, tmp_path):
    dump = (shops.folder / "after.sql").read_text()
    unlike = re.sub(r",\n *KEY `by_shelf`.*", "", dump).replace("`email`", "`mail`")
    (tmp_path / "unlike.sql").write_text(unlike)
    out = tmp_path / "out"
    flags = [*shops.flags(tmp_path / "unlike.sql"), "--out", out]
    capacity = "--mode capacity --tenants 2 --time 100ms --warmup 0 --goal-p99 1s --goal-errors 100"
    run = on(mariadb, capacity, "--tenant-rate 500", flags, status=1)
    assert run.rows[-1]["fidelity"] < 0.9
    assert "capacity_tenants" not in run.rows[-1]
    assert "--force" in run.err
    assert "examines 3,000 rows, against 6.00 in the log" in run.out
    assert "error 1054" in run.out
    assert_no_secret(run, out)


def test_the_goal_follows_from_the_p99_of_a_slow_logs_units(mariadb, tmp_path):
    """Three units in a hundred have two statements of 40 ms, and twice 80 ms is rounded up."""
    (tmp_path / "app.sql").write_text("CREATE TABLE t (id INT); INSERT INTO t VALUES (1), (2);")
    entries = (
        f"# User@Host: app[app] @ localhost []\n# Thread_id: {unit}  Schema: app  QC_hit: No\n"
        f"# Query_time: {0.04 if unit <= 3 else 0.0001}  Rows_sent: 2  Rows_examined: 2\n"
        f"SET timestamp={1700000000 + unit // 10};\nSELECT id FROM t;\n" * 2
        for unit in range(1, 101)
    )
    (tmp_path / "slow.log").write_text("".join(entries))
    files = ["--tenant", tmp_path / "app.sql", "--workload", tmp_path / "slow.log"]
    run = on(mariadb, "--mode capacity --tenants 1 --time 50ms --warmup 0", files)
    assert run.rows[-1]["goal_p99_us"] == 200_000
    assert "log that figure is 80.0 ms" in " ".join(run.out.split())


def test_tenants_that_are_all_idle_are_refused(mariadb, shops, tmp_path):
    (tmp_path / "idle.sql").write_text("CREATE TABLE t (id INT PRIMARY KEY);")
    flags = ["--tenant", tmp_path / "idle.sql", *shops.flags(), "--tenant-mix", "idle=9,busy=1"]
    assert "nothing that can run" in on(mariadb, TRAFFIC, "--tenants 1", flags, status=1).err


def test_a_log_of_slow_statements_is_no_sample(mariadb, shops, tmp_path):
    slow = re.sub(r"Query_time: \S+", "Query_time: 2.5", (shops.folder / "short.log").read_text())
    (tmp_path / "slow.log").write_text(slow)
    run = on(mariadb, TRAFFIC, "--rate 20", shops.flags(log=tmp_path / "slow.log"))
    assert "long_query_time=0" in run.err


def test_nothing_of_a_log_leaves_its_tenant(mariadb, shops, tmp_path):
    mariadb.sql("CREATE DATABASE bystander", "CREATE TABLE bystander.t SELECT 1 AS id")
    head = "# User@Host: a[a] @ h []  Id: 1\n# Query_time: 0.0001 Rows_sent: 0\nuse busy;\n"
    statements = [
        "DELETE t FROM item JOIN bystander.t",
        "DELETE FROM bystander.t",
        "SET GLOBAL max_connections=77",
        "DROP TABLE item",
        f"SELECT * FROM item WHERE id = {SECRET}@example.com",
        f"SHOW TABLES LIKE '{SECRET}' nonsense",
        "SELECT * FROM item WHERE id = 1",
    ]
    (tmp_path / "log").write_text(
        "".join(f"{head}SET timestamp=1;\n{sql};\n" for sql in statements)
    )
    out = tmp_path / "out"
    run = on(mariadb, TRAFFIC, "--rate 20", shops.flags(log=tmp_path / "log"), "--out", out)
    assert run.rows[0]["replayed_share"] == pytest.approx(1 / 6)
    assert mariadb.sql("SELECT id, @@max_connections FROM bystander.t") == [(1, 151)]
    assert mariadb.value("SELECT COUNT(*) FROM mtbench_0.item") == ITEMS
    assert_no_secret(run, out)


def test_what_cannot_be_replayed_is_refused_before_any_change(mariadb, shops, tmp_path):
    (tmp_path / "other.sql").write_text("CREATE TABLE t (id INT PRIMARY KEY);")
    short, general = shops.folder / "short.log", shops.folder / "general.log"
    (tmp_path / "copy.gz").write_bytes(gzip.compress(short.read_bytes()))
    for flags, status, words in (
        (["--tenant", tmp_path / "other.sql", "--workload", short], 3, "busiest are busy, quiet"),
        (["--workload", short], 3, "give --tenant"),
        ([*shops.flags(), "--prepared"], 2, "leave --prepared out"),
        ([*shops.flags(), "--workload", general], 2, "only the slow one"),
        ([*shops.flags(), "--workload", short], 2, "twice"),
        ([*shops.flags(), "--workload", tmp_path / "copy.gz"], 2, "the same entries"),
        ([*shops.flags(), "--workload", tmp_path / "other.sql"], 2, "no query log"),
    ):
        assert words in on(mariadb, TRAFFIC, flags, status=status).err
    assert mariadb.schemas() == set()
    assert re.search(r"slow log of \d+ entries", mtbench(TRAFFIC, "--dry-run", shops.flags()).out)


@pytest.mark.parametrize("flavor", FLAVORS)
def test_a_large_workload_file_gets_figures_for_its_statements(flavor, request, tmp_path):
    server = request.getfixturevalue(flavor)
    (tmp_path / "shop.sql").write_text(";\n".join([SCHEMA[0], SCHEMA[-2]]) + ";")
    transaction = "-- name: t{0}\n-- {1}\nSELECT id FROM item WHERE id + 0 < 5 AND '{2}' > '';\n"
    workload = "".join(transaction.format(n, "x" * 4000, SECRET) for n in range(300))
    (tmp_path / "workload.sql").write_text(workload)
    out = tmp_path / "out"
    files = ["--tenant", tmp_path / "shop.sql", "--workload", tmp_path / "workload.sql"]
    run = on(server, TRAFFIC, "--tenants 1", files, "--out", out)
    whole, *parts = run.rows
    assert len(parts) == 300
    assert sum(row["iterations"] for row in parts) == whole["iterations"]
    assert whole["rows_examined_per_op"] == pytest.approx(ITEMS, rel=0.01)
    (statement,) = statements_in(out)
    assert statement["count"] == whole["iterations"]
    assert (statement["rows_returned"], statement["rows_examined"]) == (5, ITEMS)
    assert statement["p50_us"] == pytest.approx(whole["p50_us"], rel=0.2)
    assert_no_secret(run, out)
