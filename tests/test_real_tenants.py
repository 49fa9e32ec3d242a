"""Copies of a customer's dump are exact, whatever its form and size, and stay so."""

import contextlib
import gzip
import subprocess
from collections import Counter

import pymysql
import pytest

from binary import mtbench, on, start
from servers import Server, program, query, wait_until
from tenants import describe, inside, objects, row_counts, script, tenants

SECRET = "s3cret"
# Their numbers of notes. Only the large one needs originals.
SIZES = {"small": 5, "large": 6000}
SCHEMA = [
    """CREATE TABLE author (id INT AUTO_INCREMENT PRIMARY KEY, name VARCHAR(40) NOT NULL UNIQUE,
         seen TIMESTAMP NULL ON UPDATE CURRENT_TIMESTAMP) AUTO_INCREMENT=900""",
    """CREATE TABLE note (id INT AUTO_INCREMENT PRIMARY KEY, author INT NOT NULL, body TEXT,
         weight FLOAT, size INT AS (LENGTH(body)) STORED, KEY (weight),
         CONSTRAINT written_by FOREIGN KEY (author) REFERENCES author (id),
         CONSTRAINT is_heavy CHECK (weight > 0))""",
    "CREATE TABLE token (code VARBINARY(8) PRIMARY KEY, uses INT UNSIGNED NOT NULL)",
    "CREATE TABLE history (note INT)",
    "CREATE TABLE unused (id INT PRIMARY KEY)",
    "CREATE TRIGGER noted AFTER INSERT ON note FOR EACH ROW\nBEGIN\n"
    "  INSERT INTO history VALUES (NEW.id);\nEND",
    "CREATE VIEW heavy AS SELECT id FROM note WHERE weight > 5",
    f"INSERT INTO author (name, seen) VALUES ('{SECRET} Ö', '2024-10-27 02:30:00'), ('B', NULL)",
    "INSERT INTO token VALUES (0x00FF27, 1), (0x5C0A, 2)",
]


def checksums(server, schema):
    with inside(server, schema) as sql:
        return tuple(row[1] for row in sql("CHECKSUM TABLE author, note, token, history, unused"))


class Sites:
    """What a server's own tool has dumped of two customers, and what they held."""

    def __init__(self, server, folder):
        server.reset()
        for name, notes in SIZES.items():
            server.sql(f"CREATE DATABASE {name}")
            with inside(server, name) as sql:
                for statement in SCHEMA:
                    sql(statement)
                rows = (
                    f"({7 * n}, {900 + n % 2}, REPEAT('{SECRET}; it''s {{{n}}}\\n', 12), {n} / 8)"
                    for n in range(1, notes + 1)
                )
                sql(f"INSERT INTO note (id, author, body, weight) VALUES {','.join(rows)}")
        self.names = {checksums(server, name): name for name in SIZES}
        self.large = describe(server, "large")
        tool = "mariadb-dump"
        if server.flavor == "mysql":
            tool = program("mysql").with_name("mysqldump")
        dump = [tool, *server.flags, "--default-character-set=utf8mb4", "--databases", *SIZES]
        self.text = subprocess.run(dump, capture_output=True, check=True).stdout
        self.file = folder / "sites.sql.gz"
        self.file.write_bytes(gzip.compress(self.text))
        self.folder = folder / "mydumper"
        if server.flavor == "mariadb":
            dump = ["mydumper", "-S", server.socket, "-u", "root", "-B", "large", "--triggers"]
            subprocess.run([*dump, "--compress", "--rows=2000", "-o", self.folder], check=True)

    def found_in(self, server, count):
        return Counter(self.names.get(checksums(server, tenant)) for tenant in tenants(count))


@pytest.fixture(scope="module")
def sites(running_mariadb, tmp_path_factory):
    return Sites(running_mariadb, tmp_path_factory.mktemp("sites"))


@pytest.fixture(scope="module")
def mysql_sites(running_mysql, tmp_path_factory):
    return Sites(running_mysql, tmp_path_factory.mktemp("sites"))


def assert_a_mix_is_copied_served_and_dropped(sites, server):
    mix = ["--tenant", sites.file, "--tenant-mix", "LARGE=1, small=2"]
    run = on(server, "--mode create,access,traffic --time 200ms --warmup 0", mix)
    assert server.schemas() == {"mtbench", *tenants(3)}
    assert describe(server, "mtbench_1") == sites.large
    statistics = "SELECT n_rows FROM mysql.innodb_table_stats WHERE table_name = 'note'"
    assert sorted(server.sql(statistics))[2][0] == pytest.approx(SIZES["large"], rel=0.2)

    (whole,) = (row for row in run.rows if row["name"].startswith("traffic/tables:"))
    classes = [run.phase("class:small"), run.phase("class:large")]
    assert [row["tenants"] for row in classes] == [2, 1]
    assert sum(row["iterations"] for row in classes) == whole["iterations"]
    assert (whole["empty_share"], whole["failed_share"]) == (0, 0)
    assert run.phase("update")["rows_changed_per_op"] > 1
    assert SECRET not in run.out + run.err + str(run.document)

    on(server, "--mode create --tenants 6")
    assert sites.found_in(server, 6) == {"large": 2, "small": 4}
    on(server, "--mode drop")
    assert server.schemas() == set()


@pytest.mark.sanitized
def test_a_mix_on_mariadb(sites, mariadb):
    assert_a_mix_is_copied_served_and_dropped(sites, mariadb)


def test_a_mix_on_mysql(mysql_sites, mysql):
    assert_a_mix_is_copied_served_and_dropped(mysql_sites, mysql)


def test_a_mydumper_folder_goes_with_a_zstd_pipe(sites, mariadb):
    zstd = subprocess.Popen(["zstd"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    with zstd:
        zstd.stdin.write(b"CREATE TABLE piped (i INT); INSERT INTO piped VALUES (1), (2);")
        zstd.stdin.close()
        pipe = zstd.stdout.fileno()
        flags = ["--tenant", sites.folder, "--tenant", f"/dev/fd/{pipe}"]
        on(mariadb, "--mode create", flags, pass_fds=[pipe])
    assert sites.found_in(mariadb, 1) == {"large": 1}
    assert objects(mariadb, "mtbench_0") >= {"noted", "heavy"}
    assert row_counts(mariadb, "mtbench_1") == {"piped": 2}


def test_a_dump_that_was_cut_short_is_refused(sites, mariadb, tmp_path):
    file = tmp_path / "cut"
    between_statements = sites.text.rindex(b"UNLOCK TABLES")
    for cut in (sites.file.read_bytes()[:-5], sites.text[:between_statements], sites.text[:-90000]):
        file.write_bytes(cut)
        run = on(mariadb, "--mode create --tenant", file, status=2)
        assert "cut short" in run.err
        assert SECRET not in run.err
    assert mariadb.schemas() == set()


def test_a_refusal_leaves_no_original_and_shows_no_value(sites, mariadb, tmp_path):
    twice = tmp_path / "twice.sql"
    twice.write_bytes(sites.text + f"INSERT INTO author (name) VALUES ('{SECRET} Ö');".encode())
    workload = script(tmp_path, "SELECT {key:unused};")
    for flags, reason in [
        (["--tenant", twice], "Duplicate entry"),
        (["--tenant", sites.file, "--workload", workload], "--tenant-rows unused="),
        (["--tenant", sites.file, "--tenant-rows", "notes=5"], "author, history, note"),
    ]:
        run = on(mariadb, "--mode traffic", flags, status=3)
        assert reason in run.err
        assert SECRET not in run.err
        assert mariadb.schemas() == set()


@pytest.mark.sanitized
def test_keys_follow_a_workload_and_its_writes_are_put_back(sites, mariadb, tmp_path):
    workload = script(
        tmp_path,
        "-- name: replace",
        "DELETE FROM note WHERE id = {key:note};",
        "INSERT INTO note (author, body, weight) VALUES ({key:author}, 'new', 1);",
        "-- name: read",
        "SELECT uses FROM token WHERE code = {key:token};",
    )
    flags = "--mode traffic --threads 1 --time 1s --warmup 0 --workload"
    for more in (["--tenant", sites.file], ["--prepared"]):
        run = on(mariadb, flags, workload, more)
        assert run.phase("replace")["iterations"] > 2 * SIZES["small"]
        assert run.rows[0]["empty_share"] == 0
        assert row_counts(mariadb, "mtbench_0")["note"] == SIZES["small"]
    assert sites.found_in(mariadb, 2) == {None: 2}

    mariadb.sql("CREATE INDEX tried ON mtbench_1.note (size)")
    assert "put back as they were in 4 tables" in on(mariadb, "--mode access --time 10ms").out
    assert sites.found_in(mariadb, 2) == {"small": 1, "large": 1}
    assert "tried" in str(describe(mariadb, "mtbench_1")["indexes"])
    assert describe(mariadb, "mtbench_1")["triggers"] == sites.large["triggers"]


def test_rows_are_generated_only_where_they_are_asked_for(sites, mariadb):
    on(mariadb, "--mode create --tenant-mix small=1 --tenant-rows Unused=7 --tenant", sites.file)
    on(mariadb, "--mode create --tenants 2")
    expected = {"author": 2, "note": 5, "token": 2, "history": 5, "unused": 7}
    assert [row_counts(mariadb, tenant) for tenant in tenants(2)] == [expected] * 2


def kill_while_copying(running, has_begun):
    wait_until(has_begun, 60)
    running.process.kill()
    running.finish(-9)


def test_a_killed_build_resumes_without_the_file(sites, mariadb):
    def has_begun():
        # A table has no tablespace for a moment, while it is imported.
        with contextlib.suppress(pymysql.OperationalError):
            return "mtbench_7" in mariadb.schemas() and row_counts(mariadb, "mtbench_0")["author"]

    flags = "--mode create --threads 2 --tenant-mix large=8 --tenant"
    kill_while_copying(on(mariadb, flags, sites.file, run=start), has_begun)
    # As a kill within an import leaves it.
    mariadb.sql("SET foreign_key_checks=0", "ALTER TABLE mtbench_7.note DISCARD TABLESPACE")
    on(mariadb, "--mode create")
    assert sites.found_in(mariadb, 8) == {"large": 8}
    assert all("noted" in objects(mariadb, tenant) for tenant in tenants(8))


@pytest.mark.mysql
def test_a_mysql_sandbox_starts_and_drops_after_a_kill_within_an_import(mysql_sites, disk):
    sandbox = ["--sandbox", disk, "--mysqld", program("mysql"), "--durability", "relaxed"]
    flags = "--mode create --tenant-mix large=12 --tenant"
    running = start(sandbox, flags, mysql_sites.file)
    kill_while_copying(running, lambda: any(disk.glob("data/mtbench_*/note.import")))
    mtbench(sandbox, "--mode drop")
    assert list(disk.glob("data/mtbench*")) == []


def test_a_full_disk_leaves_a_catalog_that_drops(sites, small_disk):
    folder = small_disk("size=200m")
    with Server("mariadb", "--innodb-log-file-size=16M", parent=folder) as server:
        flags = "--mode create --force --tenant-mix large=40 --tenant"
        assert "--mode drop" in on(server, flags, sites.file, status=1).err
        on(server, "--mode drop")
        assert query(server.socket, "SHOW DATABASES LIKE 'mtbench%'") == []


def test_odd_keys_are_drawn_and_odd_tables_put_back(mariadb, tmp_path):
    tenant = script(
        tmp_path,
        "CREATE TABLE path (name VARCHAR(20) PRIMARY KEY, note TEXT, at POINT, size INT);",
        r"INSERT INTO path (name, size) VALUES ('O''Neil', 1), ('C:\\0\\', 2), ('a\\''b', 3);",
        "CREATE TABLE fleeting (id INT PRIMARY KEY) ENGINE=MEMORY SELECT 1 AS id;",
        "CREATE SEQUENCE ticket START WITH 5;",
        "CREATE TABLE story (id INT PRIMARY KEY) WITH SYSTEM VERSIONING SELECT 1 AS id;",
    )
    traffic = "--mode traffic --threads 1 --time 200ms --warmup 0"
    for more in (["--tenants", "1", "--tenant", tenant], ["--prepared"]):
        run = on(mariadb, traffic, more)
        assert (run.rows[0]["empty_share"], run.phase("update")["rows_changed_per_op"]) == (0, 2)
        mariadb.sql("DELETE FROM mtbench_0.fleeting")  # As a restart does.

    on(mariadb, traffic, "--workload", script(tmp_path, "UPDATE story SET id = NEXTVAL(ticket);"))
    on(mariadb, "--mode access --time 10ms")
    assert mariadb.sql("SELECT id FROM mtbench_0.story FOR SYSTEM_TIME ALL") == [(1,)]
    assert mariadb.value("SELECT NEXTVAL(mtbench_0.ticket)") == 5


@pytest.mark.parametrize(
    "sql",
    [
        "SET @s = (SELECT CONCAT('DO ', MAX(name)) FROM author); EXECUTE IMMEDIATE @s;",
        "SET @s = (SELECT CONCAT('DO ', LEFT(MAX(name), 6)) FROM author); EXECUTE IMMEDIATE @s;",
        "SET sql_mode = (SELECT MAX(name) FROM author);",
    ],
)
def test_a_value_that_sql_reads_from_a_row_is_in_no_error(sites, mariadb, tmp_path, sql):
    flags = ["--tenant", sites.file, "--tenant-mix", "small=1", "--workload", script(tmp_path, sql)]
    message = on(mariadb, "--mode traffic", flags, status=None).err
    assert "rejects line 1" in message
    assert SECRET not in message
