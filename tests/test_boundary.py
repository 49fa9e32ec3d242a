"""A user's SQL does what the client would let it do, and reaches nothing outside the catalog."""

import re

import pytest

from binary import on
from servers import ROOT
from tenants import (
    as_the_client_makes,
    describe,
    example,
    inside,
    names_line,
    objects,
    row_counts,
    script,
    tenants,
)

pytestmark = pytest.mark.sanitized

CREATE = "--mode create --tenants 2 --tenant"
TRAFFIC = "--mode traffic --time 20ms --warmup 0 --threads 1 --workload"
OPENING = ["USE shop;", "CREATE TABLE item (id INT PRIMARY KEY, note TEXT);"]
STRANGERS = {"shop", "old", "mtbench_1x"}


def accounts(server):
    return {user for (user,) in server.sql("SELECT user FROM mysql.user")}


def surroundings(server):
    return {
        "schemas": {name: describe(server, name) for name in server.schemas()},
        "accounts": accounts(server),
        "grants": sorted(server.sql("SELECT user, db FROM mysql.db")),
        "neighbour": server.sql("SHOW GRANTS FOR neighbour@localhost"),
        "global": server.value("SELECT @@GLOBAL.max_connect_errors"),
    }


@pytest.fixture
def host(server):
    """`shop` is the live schema that the files were taken from, and the others are unrelated.
    After each test and a drop, the whole server must be as it was."""
    server.sql(
        "DROP USER IF EXISTS u",
        "CREATE USER IF NOT EXISTS neighbour@localhost",
        *(f"CREATE DATABASE {name}" for name in STRANGERS),
        *(f"CREATE TABLE {name}.item (id INT PRIMARY KEY) SELECT 7 id" for name in STRANGERS),
    )
    if server.flavor == "mariadb":
        server.sql("CREATE SEQUENCE shop.seq NOCACHE", "CREATE SEQUENCE old.seq NOCACHE")
    before = surroundings(server)
    yield server
    on(server, "--mode drop")
    assert surroundings(server) == before
    server.sql("DROP USER neighbour@localhost")


def dynamic(statement):
    """One line that no reading of the text can see through."""
    return f"SET @s = 0x{statement.encode().hex()}; PREPARE s FROM @s; EXECUTE s;"


def on_mariadb_only(test):
    return pytest.mark.parametrize("server", ["mariadb"], indirect=True)(test)


def test_no_statement_of_a_tenants_file_gets_out(host, disk):
    grant = "GRANT SELECT ON *.* TO neighbour@localhost"
    for statement in [
        "RENAME TABLES item TO item_new, old.item TO item;",
        "DELIMITER //\nCREATE PROCEDURE p() BEGIN DECLARE value CONDITION FOR 1062; "
        f"DECLARE CONTINUE HANDLER FOR value {grant}; "
        "INSERT INTO item (id) VALUES (1), (1); END// CALL p()",
        dynamic("DELETE FROM shop.item"),
        dynamic("CREATE DATABASE mtbench_more"),
        dynamic("CREATE TABLE child (id INT, FOREIGN KEY (id) REFERENCES old.item (id))"),
        dynamic("CREATE USER intruder"),
        dynamic("SET GLOBAL max_connect_errors = 4242"),
        dynamic(f"SELECT 1 INTO OUTFILE '{disk}/rows'"),
        dynamic(f"CREATE TABLE far (id INT) DATA DIRECTORY = '{disk}'"),
    ]:
        error = on(host, CREATE, script(disk, *OPENING, statement), "--force", status=3).err
        assert re.search("denied|which names|error 1243", error), error
        assert host.schemas() == STRANGERS
    assert [file.name for file in disk.rglob("*") if file.is_file()] == ["script.sql"]


def test_nor_does_a_program_a_migration_a_change_a_workload_or_a_query(host, tmp_path):
    function = (
        "CREATE FUNCTION peek() RETURNS INT READS SQL DATA RETURN (SELECT MAX(id) FROM old.item);"
    )
    file = script(tmp_path, *OPENING, function, "CREATE PROCEDURE wipe() DELETE FROM old.item;")
    assert names_line(on(host, CREATE, file, "--tenants 20").err, 4)
    before = describe(host, "mtbench")["rows"]["manifest"]

    for flags, statement in [
        ("--mode alter --migration", dynamic("DELETE FROM mtbench_1x.item")),
        ("--mode alter --migration", dynamic("UPDATE mtbench.manifest SET table_count = 99")),
        ("--mode alter --migration", "CALL wipe();"),
        (TRAFFIC, "SELECT peek();"),
    ]:
        assert "denied" in on(host, flags, script(tmp_path, statement), status=3).err
    assert (
        "denied" in on(host, TRAFFIC, script(tmp_path, dynamic("DROP DATABASE old")), status=1).err
    )
    query = script(tmp_path, "SELECT * FROM old.item")
    assert "denied" in on(host, "--mode metadata --time 1ms --query", query, status=None).err
    if host.flavor == "mariadb":
        change = ["--alter-sql", "ADD n BIGINT DEFAULT (nextval(old.seq))"]
        assert "denied" in on(host, "--mode alter", change, status=3).err
    assert describe(host, "mtbench")["rows"]["manifest"] == before


@on_mariadb_only
def test_nor_does_sql_that_somebody_put_into_a_manifest(host):
    on(host, "--mode create --tables 1")
    host.sql("UPDATE mtbench.manifest SET shape_options = 'SELECT nextval(old.seq) AS stolen'")
    assert "denied" in on(host, "--mode create --tables 2", status=3).err


def test_an_account_that_is_confined_is_used_and_any_other_is_told_how_to_get_one(host, tmp_path):
    host.add_user("ALL ON `mtbench`.*", "ALL ON `mtbench\\_%`.*", "SELECT ON old.*")
    try:
        file = script(tmp_path, *OPENING, "CREATE VIEW seen AS SELECT note FROM item;")
        made = host.status("Com_create_db")
        refusal = on(host, "-uu --force", CREATE, file, status=3).err
        assert "SELECT ON `old`.*" in refusal
        assert host.status("Com_create_db") == made

        flags = ["--prefix", "own", *CREATE.split(), file]
        advice = re.findall(r"(?:CREATE USER|GRANT) .*;", on(host, "-uu", flags, status=3).err)
        host.sql(*(statement.replace("`%`", "localhost") for statement in advice))
        fitting = ["-uown_bench", "-pa password of your choice"]
        known = accounts(host)
        on(host, fitting, flags)
        assert accounts(host) == known
        views = "SELECT definer FROM information_schema.views WHERE table_schema = 'own_1'"
        assert host.value(views) == "own_bench@localhost"
        on(host, fitting, "--mode drop --prefix own")
    finally:
        host.sql("DROP USER IF EXISTS u, own_bench@localhost")


def test_a_role_that_an_account_could_take_counts(server, tmp_path):
    server.sql("CREATE ROLE wide", "GRANT DELETE ON *.* TO wide")
    try:
        server.add_user("ALL ON `mtbench%`.*", "wide")
        assert (
            "DELETE ON *.*" in on(server, "-uu", CREATE, script(tmp_path, *OPENING), status=3).err
        )
    finally:
        server.sql("DROP ROLE wide")


@pytest.mark.parametrize("given_by", ["a row without a user", "a role for all"])
def test_so_does_what_the_server_gives_to_every_account(server, tmp_path, given_by):
    if given_by == "a row without a user":
        give = [
            "INSERT INTO mysql.db (host, db, user, create_priv) VALUES ('%', 'test\\\\_%', '', 'Y')"
        ]
        take = ["DELETE FROM mysql.db WHERE user = ''"]
    elif server.flavor == "mariadb":
        give, take = ["GRANT DROP ON old.* TO PUBLIC"], ["REVOKE DROP ON old.* FROM PUBLIC"]
    else:
        give = ["CREATE ROLE r", "GRANT DROP ON old.* TO r", "SET GLOBAL mandatory_roles = 'r'"]
        take = ["SET GLOBAL mandatory_roles = ''", "DROP ROLE r"]
    server.sql(*give, "FLUSH PRIVILEGES")
    try:
        refusal = on(server, CREATE, script(tmp_path, *OPENING), "--force", status=3).err
    finally:
        server.sql(*take, "FLUSH PRIVILEGES")
    assert "gives every new account more" in refusal
    assert server.schemas() == set()
    assert not any("mtbench" in user for user in accounts(server))


def test_grants_without_wildcards_do_as_well(mysql, tmp_path):
    mysql.sql("SET GLOBAL partial_revokes = ON")
    try:
        on(mysql, "--mode lifecycle --tenants 21 --tenant", script(tmp_path, *OPENING))
    finally:
        mysql.sql("SET GLOBAL partial_revokes = OFF")
    assert mysql.schemas() == set()


def test_the_programs_of_an_earlier_format_lose_the_administrator_as_their_definer(mariadb):
    mariadb.sql(*(ROOT / "tests/first_formats/tenants.sql").read_text().split(";\n")[:-1])
    on(mariadb, "--mode create")
    view = describe(mariadb, "mtbench_1")["views"]
    with inside(mariadb, "mtbench_1") as sql:
        sql(f"ALTER DEFINER = root@localhost VIEW seen AS {view[0][-1]}")
    mariadb.sql("UPDATE mtbench.manifest SET format_version = 2")

    on(mariadb, "--mode access --time 1ms --warmup 0")
    definers = mariadb.sql(
        "SELECT DISTINCT definer FROM information_schema.views WHERE table_name = 'seen'"
    )
    assert definers == mariadb.sql(
        "SELECT CONCAT(CONVERT(user USING utf8), '@localhost') FROM mtbench.mtbench_logins"
    )
    assert describe(mariadb, "mtbench_1")["views"] == view


def test_what_the_client_runs_works_in_a_tenants_file(server, tmp_path):
    wide = ", ".join(f"f{n} VARCHAR(250)" for n in range(36))
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/sale.sql").write_text("CREATE TABLE sale (id INT PRIMARY KEY);")
    lines = [
        "CREATE TABLE item (id INT PRIMARY KEY, n INT);",
        "SET @was = @@innodb_strict_mode, SESSION innodb_strict_mode = 0;",
        f"CREATE TABLE form (id INT PRIMARY KEY, {wide}) CHARSET latin1;",
        "SET innodb_strict_mode = @was;",
        "CREATE TEMPORARY TABLE staged SELECT 1 id, \\",
        "  2 n; INSERT INTO item SELECT * FROM staged;",
        dynamic("ALTER TABLE item ADD pinned INT"),
        "CREATE VIEW own_tables AS SELECT table_name FROM information_schema.tables",
        "  WHERE table_schema = DATABASE();",
        "DELIMITER //",
        "CREATE PROCEDURE hinted() data: BEGIN",
        "  SELECT /*+ NO_INDEX(item) */ n FROM item; LEAVE data; END//",
        "CREATE PROCEDURE hashed(password TEXT) BEGIN SET `password` = SHA1(password); END//",
        "CREATE PROCEDURE dynamic() BEGIN PREPARE s FROM 'SELECT 1 FROM item'; EXECUTE s; END//",
        "DELIMITER ;",
    ]
    expected = as_the_client_makes(server, script(tmp_path, *lines), tmp_path / "parts/sale.sql")
    on(server, CREATE, script(tmp_path, *lines, "source parts/sale.sql"))
    made = describe(server, "mtbench_1")
    assert "/*+ NO_INDEX(item) */" in made["routines"].pop()[-1]
    expected["routines"].pop()  # MariaDB's client takes a hint for a comment.
    assert made == expected


def test_a_guarded_migration_runs_and_one_that_would_lose_a_statement_does_not(server, tmp_path):
    def columns():
        return [
            [column for _, _, column, *_ in describe(server, tenant)["columns"]]
            for tenant in tenants(2)
        ]

    def lacks(column):
        return (
            "NOT EXISTS (SELECT 1 FROM information_schema.columns WHERE table_schema = DATABASE() "
            f"AND table_name = 'item' AND column_name = '{column}')"
        )

    on(server, CREATE, script(tmp_path, *OPENING))
    partial = script(tmp_path, "ALTER TABLE item ADD lost INT;", "GRANT SELECT ON item TO root;")
    assert names_line(on(server, "--mode alter --migration", partial, status=2).err, 2)
    uncommitted = script(tmp_path, "SET autocommit = 0;", "INSERT INTO item (id) VALUES (1);")
    assert "COMMIT" in on(server, "--mode alter --migration", uncommitted, status=3).err
    guarded = script(
        tmp_path,
        "SET SESSION lock_wait_timeout = 2;",
        f"SET @todo = IF({lacks('a')}, 'ALTER TABLE item ADD a INT', 'DO 0');",
        "PREPARE step FROM @todo; EXECUTE step;",
        "DELIMITER //",
        f"CREATE PROCEDURE step() IF {lacks('b')} THEN ALTER TABLE item ADD b INT; END IF//",
        "CALL step()// DROP PROCEDURE step//",
        "CREATE TRIGGER fill BEFORE INSERT ON item FOR EACH ROW SET NEW.a = 1//",
        "DROP TRIGGER fill//",
    )
    alter = ["--mode", "alter", "--tenant-rows", "1", "--project-to", "100", "--migration", guarded]
    assert "projected_seconds" in on(server, alter).row
    assert columns() == [["id", "note", "a", "b"]] * 2
    again = on(server, alter)
    assert "projected_seconds" not in again.row
    assert "left the first schema as it was" in again.out


def test_what_an_application_sends_works_in_a_workload(server, tmp_path):
    workload = tmp_path / "workload.sql"
    workload.write_text(
        "SET SESSION sql_mode = 'NO_ENGINE_SUBSTITUTION'; SHOW FULL COLUMNS FROM item;\n"
        "CREATE TEMPORARY TABLE found SELECT COUNT(*) n FROM information_schema.tables"
        " WHERE table_schema = DATABASE();\n"
        "/*M! SET STATEMENT max_statement_time = 9 FOR */"
        " SELECT /*+ MAX_EXECUTION_TIME(9000) */ n INTO @n FROM found;\n"
        + dynamic("INSERT INTO item SELECT COUNT(*), CONCAT(@n, ' ', @@sql_mode) FROM item")
        + "DROP TEMPORARY TABLE found;"
    )
    on(server, "--tenants 1 --tenant", script(tmp_path, *OPENING), TRAFFIC, workload)
    assert server.sql("SELECT DISTINCT note FROM mtbench_0.item") == [("1 NO_ENGINE_SUBSTITUTION",)]


def test_a_wrong_key_is_named_together_with_what_the_server_rejects(mariadb, tmp_path):
    workload = tmp_path / "workload.sql"
    workload.write_text("SELECT 1 FROM item WHERE id = {key:none};\nDO 0;\nSELECT none FROM item;")
    refusal = on(mariadb, "--tenant", script(tmp_path, *OPENING), TRAFFIC, workload, status=3).err
    assert [line for line in (1, 2, 3) if names_line(refusal, line)] == [1, 3]


def test_all_mistakes_of_a_workload_are_named_before_a_table_is_made(mariadb, tmp_path):
    workload = script(
        tmp_path, "SELECT 1 FROM item;", "SELECT c FROM {table};", "SELECT d FROM mt_3;"
    )
    refusal = on(mariadb, TRAFFIC, workload, status=3).err
    assert [line for line in (1, 2, 3) if names_line(refusal, line)] == [1, 3]
    assert "--tenant" in refusal
    assert mariadb.schemas() == set()


@on_mariadb_only
def test_the_files_own_schema_means_the_tenant(host):
    on(host, CREATE, example("workbench"))
    host.sql("INSERT INTO mtbench_1.bike (shop_id) VALUES (1)")
    for tenant, bikes in (("mtbench_0", 1), ("mtbench_1", 2)):
        assert host.value(f"SELECT bikes FROM {tenant}.shop") == bikes
        assert host.value(f"SELECT COUNT(*) FROM {tenant}.fleet") == bikes


@on_mariadb_only
def test_each_tenant_draws_from_a_sequence_of_its_own(host):
    on(host, CREATE, example("sequence"), "--tenant-rows 5")
    on(host, "--mode access --op insert --time 50ms --warmup 0")
    first, second = (host.sql(f"SELECT * FROM mtbench_{n}.seq") for n in (0, 1))
    host.sql("SELECT DEFAULT(id) FROM mtbench_1.invoice LIMIT 1")
    assert host.sql("SELECT * FROM mtbench_0.seq") == first
    assert host.sql("SELECT * FROM mtbench_1.seq") != second


@on_mariadb_only
def test_an_installers_accounts_and_globals_are_skipped(host):
    run = on(host, CREATE, example("install"))
    assert all(names_line(run.err, line) for line in (4, 5, 7))
    assert "open-sesame" not in run.out + run.err + str(run.document)
    assert "open-sesame" not in str(describe(host, "mtbench"))


@on_mariadb_only
def test_what_is_about_the_server_is_left_out_and_the_rest_is_built(host, tmp_path):
    skipped = [
        "DROP DATABASE old;",
        "CREATE DATABASE another;",
        "SET @@GLOBAL.max_connect_errors = 4242;",
        "/*!50000 SET GLOBAL max_connect_errors = 4242 */;",
        "LOAD DATA LOCAL INFILE 'rows.txt' INTO TABLE item (id);",
    ]
    file = script(tmp_path, *OPENING, *skipped, "CREATE PROCEDURE tidy() DELETE FROM shop.item;")
    warnings = on(host, CREATE, file).err
    assert [sql for line, sql in enumerate(skipped, 3) if not names_line(warnings, line)] == []
    assert objects(host, "mtbench_1") == {"item", "tidy"}
    assert row_counts(host, "mtbench_1") == {"item": 0}


@on_mariadb_only
def test_only_the_files_own_schema_is_renamed_and_only_outside_of_strings(host, tmp_path):
    file = script(
        tmp_path,
        *OPENING,
        "INSERT INTO item VALUES (1, 'old.item and shop.item'); -- DROP TABLE old.item;",
        "CREATE VIEW seen AS SELECT old.note FROM item AS old;",
    )
    on(host, CREATE, file)
    assert host.sql("SELECT * FROM mtbench_1.seen") == [("old.item and shop.item",)]
    inserts = script(tmp_path, "USE shop;", "INSERT INTO shop.item VALUES ({unique}, 'shop.item');")
    run = on(host, TRAFFIC, inserts, "--active 1")
    added = host.value("SELECT COUNT(*) FROM mtbench_0.item WHERE note = 'shop.item'")
    assert added == run.rows[0]["iterations"]
