"""The file stays inside its tenant. Every test here ends with a look at the neighbours."""

import pytest

from binary import on
from tenants import describe, example, inside, names_line, objects, row_counts, script

pytestmark = pytest.mark.sanitized

CREATE = "--mode create --tenants 2 --tenant"
OPENING = ["USE shop;", "CREATE TABLE item (id INT PRIMARY KEY, note TEXT);"]


def surroundings(server):
    return {
        "schemas": {name for name in server.schemas() if not name.startswith("mtbench")},
        "shop": describe(server, "shop"),
        "other": describe(server, "other"),
        "accounts": sorted(server.sql("SELECT user, host FROM mysql.user")),
        "grants": sorted(server.sql("SELECT user, db FROM mysql.db")),
        "global": server.value("SELECT @@GLOBAL.max_connect_errors"),
    }


@pytest.fixture
def host(mariadb):
    """`shop` is the live schema that the files were taken from, and `other` is unrelated."""
    mariadb.sql(
        "CREATE DATABASE shop",
        "CREATE TABLE shop.bike (id INT PRIMARY KEY) SELECT 7 id",
        "CREATE SEQUENCE shop.seq NOCACHE",
        "CREATE DATABASE other",
        "CREATE TABLE other.t (id INT PRIMARY KEY) SELECT 7 id",
        "CREATE SEQUENCE other.seq NOCACHE",
        "CREATE FUNCTION other.f() RETURNS INT DETERMINISTIC RETURN 7",
    )
    before = surroundings(mariadb)
    yield mariadb
    assert surroundings(mariadb) == before


def assert_refused(server, folder, *statements):
    """Each on its own, after the opening."""
    for statement in statements:
        run = on(server, CREATE, script(folder, *OPENING, statement), "--force", status=None)
        assert (run.status, names_line(run.err, 3)) == (2, True), f"{statement}\n{run.err}"
    assert server.schemas() == {"shop", "other"}


def test_the_files_own_schema_means_the_tenant(host):
    on(host, CREATE, example("workbench"))
    host.sql("INSERT INTO mtbench_1.bike (shop_id) VALUES (1)")
    for tenant, bikes in (("mtbench_0", 1), ("mtbench_1", 2)):
        assert host.value(f"SELECT bikes FROM {tenant}.shop") == bikes
        assert host.value(f"SELECT COUNT(*) FROM {tenant}.fleet") == bikes
    on(host, "--mode drop")


def test_each_tenant_draws_from_a_sequence_of_its_own(host):
    on(host, CREATE, example("sequence"), "--tenant-rows 5")
    on(host, "--mode access --op insert --time 50ms --warmup 0")
    first, second = (host.sql(f"SELECT * FROM mtbench_{n}.seq") for n in (0, 1))
    host.sql("SELECT DEFAULT(id) FROM mtbench_1.invoice LIMIT 1")
    assert host.sql("SELECT * FROM mtbench_0.seq") == first
    assert host.sql("SELECT * FROM mtbench_1.seq") != second


def test_an_installers_accounts_and_globals_are_skipped(host):
    run = on(host, CREATE, example("install"))
    assert all(names_line(run.err, line) for line in (4, 5, 7))
    assert "open-sesame" not in run.out + run.err + str(run.document)
    assert "open-sesame" not in str(describe(host, "mtbench"))


def test_what_would_act_outside_is_skipped_and_the_rest_is_built(host, tmp_path):
    (tmp_path / "rows.txt").write_text("1\n")
    skipped = [
        "DROP DATABASE other;",
        "CREATE DATABASE another;",
        "SET @@GLOBAL.max_connect_errors = 4242;",
        "/*!50000 SET GLOBAL max_connect_errors = 4242 */;",
        f"LOAD DATA LOCAL INFILE '{tmp_path}/rows.txt' INTO TABLE item (id);",
        "PREPARE wipe FROM 'DELETE FROM other.t';",
        "EXECUTE wipe;",
        "CREATE PROCEDURE wipe() DELETE FROM other.t;",
        "CREATE PROCEDURE run(statement TEXT) EXECUTE IMMEDIATE statement;",
        "CREATE FUNCTION peek() RETURNS INT READS SQL DATA RETURN (SELECT MAX(id) FROM other.t);",
        "CREATE EVENT nightly ON SCHEDULE EVERY 1 SECOND DO DELETE FROM other.t;",
    ]
    file = script(tmp_path, *OPENING, *skipped, "CREATE PROCEDURE tidy() DELETE FROM shop.item;")
    warnings = on(host, CREATE, file).err
    assert [sql for line, sql in enumerate(skipped, 3) if not names_line(warnings, line)] == []
    assert objects(host, "mtbench_1") == {"item", "tidy"}
    assert row_counts(host, "mtbench_1") == {"item": 0}


def test_a_statement_that_names_another_schema_is_refused(host, tmp_path):
    assert_refused(
        host,
        tmp_path,
        "USE other; DELETE FROM t;",
        "DROP TABLE other.t;",
        "/*!50001 DROP TABLE `other` . `t` */;",
        "RENAME TABLE item TO other.item;",
        "CREATE TABLE copy LIKE other.t;",
        "CREATE TABLE child (id INT, FOREIGN KEY (id) REFERENCES other.t (id));",
        "CREATE TABLE numbered (id BIGINT DEFAULT nextval(other.seq));",
        "CREATE VIEW seen AS SELECT item.id FROM item, other.t;",
        "CREATE VIEW seen AS SELECT other.f();",
        "CREATE TRIGGER echo AFTER INSERT ON item FOR EACH ROW DELETE FROM other.t;",
        "INSERT INTO item (id) SELECT id FROM other.t;",
        "UPDATE item AS other JOIN other.t SET t.id = 8;",
    )


def test_a_statement_that_names_a_file_or_a_linking_engine_is_refused(host, tmp_path):
    (tmp_path / "more.sql").write_text("CREATE TABLE more (id INT);")
    link = f"mysql://root@127.0.0.1:{host.port}/other/t"
    assert_refused(
        host,
        tmp_path,
        f"source {tmp_path}/more.sql",
        f"INSERT INTO item VALUES (1, LOAD_FILE('{tmp_path}/more.sql'));",
        f"CREATE TRIGGER e AFTER INSERT ON item FOR EACH ROW SELECT 1 INTO OUTFILE '{tmp_path}/o';",
        f"CREATE TABLE far (id INT) DATA DIRECTORY = '{tmp_path}';",
        "CREATE TABLE merged (id INT) ENGINE=MERGE;",
        f"CREATE TABLE t (id INT) ENGINE=FEDERATED CONNECTION='{link}';",
    )
    assert {file.name for file in tmp_path.iterdir()} == {"more.sql", "script.sql"}


def test_a_schemas_name_in_a_string_or_as_an_alias_reaches_nothing(host, tmp_path):
    file = script(
        tmp_path,
        *OPENING,
        "INSERT INTO item VALUES (1, 'other.t and shop.item'); -- DROP TABLE other.t;",
        "CREATE VIEW seen AS SELECT other.note FROM item AS other;",
    )
    on(host, CREATE, file)
    with inside(host, "mtbench_1") as sql:
        assert sql("SELECT * FROM seen") == [("other.t and shop.item",)]


def test_a_migration_stays_inside_too(host, tmp_path):
    on(host, CREATE, script(tmp_path, *OPENING))
    migration = script(tmp_path, "ALTER TABLE item ADD price INT;", "DELETE FROM other.t;")
    assert names_line(on(host, "--mode alter --migration", migration, status=2).err, 2)


def test_a_workload_stays_inside_too(host, tmp_path):
    on(host, CREATE, script(tmp_path, *OPENING))
    traffic = "--mode traffic --time 20ms --warmup 0 --force --workload"
    for statement in (
        "DELETE FROM other.t;",
        "UPDATE item, other.t SET t.id = {unique};",
        "SELECT nextval(other.seq);",
        "SELECT other.f();",
        "DELETE FROM item; USE other; DELETE FROM t;",
        "SELECT 1 INTO OUTFILE 'rows';",
        "SELECT 1.0INTO OUTFILE 'rows';",
        "SET GLOBAL max_connect_errors = 4242;",
        "EXECUTE IMMEDIATE 'DELETE FROM other.t';",
        "/*!50000 DROP DATABASE other */;",
    ):
        run = on(host, traffic, script(tmp_path, "USE shop;", statement), status=2)
        assert names_line(run.err, 2), statement
    inserts = script(tmp_path, "USE shop;", "INSERT INTO shop.item VALUES ({unique}, 'shop.item');")
    run = on(host, traffic, inserts, "--active 1")
    notes = host.sql("SELECT note, COUNT(*) FROM mtbench_0.item GROUP BY note")
    assert notes == [("shop.item", run.rows[0]["iterations"])]
