import subprocess

import pytest

from binary import on, start
from servers import catalog_of, program, wait_until

pytestmark = pytest.mark.sanitized


def spaces_of_tables(server):
    view = "innodb_sys_tables" if server.flavor == "mariadb" else "innodb_tables"
    return {
        space
        for (space,) in server.sql(
            f"SELECT space FROM information_schema.{view} WHERE name LIKE 'mtbench_%/mt_%'"
        )
    }


@pytest.mark.parametrize(
    ("layout", "by"), [("file", "table"), ("general", "schema"), ("system", "table")]
)
def test_tables_go_where_the_layout_says_and_drop_leaves_nothing(server, layout, by):
    create = (
        f"--mode create --tables 25 --tables-per-schema 10 --layout {layout} --allow-set-global"
    )
    if (server.flavor, layout) == ("mariadb", "general"):
        assert "no general tablespaces" in on(server, create, status=3).err
    else:
        row = on(server, create).row
        assert (row["name"], row["iterations"]) == (
            f"create/tables:25/layout:{layout}/threads:4",
            25,
        )
        assert server.tables() == catalog_of(25, 10)
        spaces = spaces_of_tables(server)
        assert (len(spaces), 0 in spaces) == {
            "file": (25, False),
            "general": (3, False),
            "system": (1, True),
        }[layout]
        assert on(server, "--mode drop --drop-by", by).row["iterations"] == 25
    assert server.schemas() == server.tablespaces() == set()
    assert server.value("SELECT @@innodb_file_per_table") == 1


@pytest.mark.parametrize("shape", ["sbtest", "int", "int-pk", "wide", "fk", "trigger"])
def test_every_shape_goes_through_its_lifecycle_and_takes_inserts(server, shape):
    run = on(server, "--mode lifecycle --tables 6 --shape", shape)
    assert [row["iterations"] for row in run.rows] == [6, 6, 6, 6, 24]
    assert server.schemas() == set()
    assert (
        on(server, "--mode access --op insert --tables 2 --time 50ms --shape", shape).row["errors"]
        == 0
    )
    triggers = server.value(
        "SELECT COUNT(*) FROM information_schema.triggers WHERE trigger_schema='mtbench_0'"
    )
    assert triggers == (2 if shape == "trigger" else 0)


def test_engines_go_by_name(server):
    on(server, "--mode create --tables 2 --engine myisam")
    assert (
        server.value("SELECT engine FROM information_schema.tables WHERE table_name='mt_1'")
        == "MyISAM"
    )
    assert (
        "no engine 'Nope'" in on(server, "--mode create --prefix other --engine Nope", status=3).err
    )
    on(server, "--mode create --prefix other --engine MyISAM --layout system", status=3)


def test_a_table_as_mysqldump_prints_it_is_copied(mysql, tmp_path):
    mysql.sql(
        "CREATE DATABASE shop",
        "CREATE TABLE shop.users (id INT PRIMARY KEY)",
        """CREATE TABLE shop.orders (id INT AUTO_INCREMENT PRIMARY KEY, u INT, p INT,
           note VARCHAR(9) DEFAULT '{table}' COMMENT 'it''s é;', CONSTRAINT c CHECK (u > 0),
           FOREIGN KEY (u) REFERENCES shop.users (id),
           FOREIGN KEY (p) REFERENCES shop.orders (id))""",
        "INSERT INTO shop.orders () VALUES ()",
    )
    dump = subprocess.check_output(
        [program("mysql").with_name("mysqldump"), *mysql.flags, "shop", "orders"], text=True
    )
    (tmp_path / "t.sql").write_bytes(dump.replace("\n", "\r\n").encode("utf-8-sig"))
    assert (
        "foreign key to users is left out"
        in on(mysql, "--mode create --tables 3 --ddl", tmp_path / "t.sql").err
    )
    copy = mysql.sql("SHOW CREATE TABLE mtbench_0.mt_2")[0][1]
    assert "DEFAULT '{table}' COMMENT 'it''s é;'" in copy
    assert "REFERENCES `mt_2`" in copy
    assert (
        on(mysql, "--mode create --tables 4").row["iterations"] == 1
    )  # The manifest has the shape.
    assert mysql.value("SELECT COUNT(*) FROM shop.orders") == 1


def test_a_table_that_the_server_rejects_is_refused_with_nothing_left(server, tmp_path):
    (tmp_path / "t.sql").write_text("CREATE TABLE t (i NOSUCHTYPE)")
    assert "NOSUCHTYPE" in on(server, "--mode create --ddl", tmp_path / "t.sql", status=3).err
    assert server.schemas() == set()


def test_tables_that_exist_do_not_count(server):
    on(server, "--mode create --tables 20")
    server.sql("DROP TABLE mtbench_0.mt_3, mtbench_0.mt_11")
    row = on(server, "--mode create --tables 30").row
    assert (row["iterations"], row["tables_existing"]) == (12, 18)
    again = on(server, "--mode create").row
    assert again["error_occurred"]
    assert again["real_time"] > 0
    assert server.tables() == catalog_of(30)


@pytest.mark.parametrize("by", ["table", "schema"])
def test_a_strangers_objects_survive_with_their_schemas(server, by):
    on(server, "--mode create --tables 12 --tables-per-schema 2")
    server.sql(
        "CREATE TABLE mtbench_0.mt_99 (i INT)",
        "DROP TABLE mtbench_1.mt_2",
        "CREATE VIEW mtbench_1.mt_2 AS SELECT 1",
        "CREATE PROCEDURE mtbench_2.p() DO 1",
        "CREATE EVENT mtbench_3.e ON SCHEDULE EVERY 1 YEAR DISABLE DO DO 1",
        "CREATE TABLE mtbench.notes (i INT)",
        "CREATE DATABASE mtbench_6",
        "CREATE DATABASE mtbench_04",
    )
    run = on(server, "--mode drop --force --drop-by", by)
    assert run.row["iterations"] == 11
    assert "kept 4 schema" in run.err
    assert server.tables() == {"mtbench_0.mt_99", "mtbench_1.mt_2"}
    assert server.schemas() == {"mtbench", *(f"mtbench_{n}" for n in (0, 1, 2, 3, 6, "04"))}


def test_a_tablespace_that_holds_a_strangers_table_survives(mysql):
    on(mysql, "--mode create --tables 2 --tables-per-schema 1 --layout general")
    mysql.sql("CREATE DATABASE shop", "CREATE TABLE shop.t (i INT) TABLESPACE mtbench_1")
    assert "kept 1 tablespace" in on(mysql, "--mode drop").err
    assert mysql.tablespaces() == {"mtbench_1"}


@pytest.mark.parametrize("name", ["mtbench", "mtbench_0"])
def test_a_schema_with_our_name_and_no_manifest_is_refused(server, name):
    server.sql(f"CREATE DATABASE {name}")
    for mode in ("create", "drop"):
        assert name in on(server, "--force --mode", mode, status=3).err
    assert server.schemas() == {name}


def test_a_catalog_does_not_grow_over_a_strangers_table(server):
    on(server, "--mode create --tables 3")
    server.sql("CREATE TABLE mtbench_0.mt_4 (i INT)")
    assert "mtbench_0.mt_4" in on(server, "--mode create --tables 5 --force", status=3).err


def test_flags_that_disagree_with_the_manifest_are_refused(mariadb):
    on(mariadb, "--mode create --tables 3 --shape int")
    for flags in (
        "create --shape wide",
        "create --tables-per-schema 2",
        "access --engine MyISAM",
        "drop --tables 2",
        "lifecycle",
    ):
        on(mariadb, "--force --mode", flags, status=3)
    assert mariadb.tables() == catalog_of(3)


def test_a_manifest_of_format_1_opens_and_a_later_one_is_refused(mariadb):
    mariadb.sql(
        "CREATE DATABASE mtbench COLLATE utf8mb4_roman_ci",
        """CREATE TABLE mtbench.manifest SELECT 1 format_version, 3 table_count,
           2 tables_per_schema,
           'file' layout, 'InnoDB' engine, 'int' shape, '(i INT)' shape_columns, '' shape_options,
           1 shape_trees, 1 shape_partitions, 0 shape_has_primary_key""",
    )
    on(mariadb, "--mode create --shape int")
    assert mariadb.tables() == catalog_of(3, 2)
    mariadb.sql("UPDATE mtbench.manifest SET format_version=4")
    assert "format version 4" in on(mariadb, "--mode drop", status=3).err
    mariadb.sql("UPDATE mtbench.manifest SET format_version=2")
    assert "damaged" in on(mariadb, "--mode drop", status=3).err


def test_a_second_mtbench_on_the_catalog_is_refused(mariadb):
    first = on(mariadb, "--mode access --tables 2 --time 1m --rate 10", run=start)
    wait_until(mariadb.tables)
    assert "another mtbench" in on(mariadb, "--mode drop", status=3).err
    first.process.terminate()
    first.finish(143)


def test_reconnect_opens_a_connection_for_each_statement(server):
    before = server.status("Connections")
    on(server, "--mode lifecycle --tables 10 --reconnect")
    assert 40 < server.status("Connections") - before < 55


def test_a_dry_run_prints_sql_and_changes_nothing(mysql):
    run = on(mysql, "--mode create --tables 1M --layout general --dry-run")
    assert "CREATE TABLESPACE mtbench_0" in run.out
    assert "mtbench_9999" in run.out
    assert (mysql.schemas(), run.document) == (set(), None)
