"""The kinds of table that people give to --ddl."""

import pytest

from binary import on
from servers import catalog_of
from tenants import as_the_client_makes, describe, row_counts, script

pytestmark = pytest.mark.sanitized

INSERT = "--mode access --op insert --tables 2 --time 200ms --warmup 0 --ddl"

AS_TOOLS_WRITE_THEM = {
    "partitions in a version comment": """
        CREATE TABLE `{name}` (`sensor` int NOT NULL, `day` date NOT NULL) ENGINE=InnoDB
        /*!50500 PARTITION BY RANGE  COLUMNS(`day`)
        (PARTITION old VALUES LESS THAN ('2015-01-01') ENGINE = InnoDB,
         PARTITION recent VALUES LESS THAN (MAXVALUE) ENGINE = InnoDB) */;""",
    "a comma in a version comment": """
        CREATE TABLE {name} (
          sensor INT NOT NULL,
          /*!50700 KEY by_sensor (sensor),*/
          /*!99999 KEY never (sensor),*/
          day DATE
        );""",
    "keys in later statements": """
        CREATE TABLE `{name}` (`id` int NOT NULL, `sensor` int NOT NULL, `day` date);
        ALTER TABLE `{name}` ADD PRIMARY KEY (`id`), ADD UNIQUE KEY `once` (`sensor`, `day`);
        ALTER TABLE `{name}` MODIFY `id` int NOT NULL AUTO_INCREMENT;
        CREATE INDEX by_day ON {name} (day);""",
}


def indexed_columns(server, table):
    return {row[3] for row in describe(server, "mtbench_0")["indexes"] if row[0] == table}


@pytest.mark.parametrize("kind", AS_TOOLS_WRITE_THEM)
def test_the_table_is_the_one_that_the_client_makes(server, tmp_path, kind):
    sql = AS_TOOLS_WRITE_THEM[kind]
    expected = as_the_client_makes(server, script(tmp_path, sql.format(name="mt_0")))
    on(server, "--mode create --tables 1 --ddl", script(tmp_path, sql.format(name="reading")))
    assert describe(server, "mtbench_0") == expected


@pytest.mark.parametrize(
    "columns",
    [
        "aisle INT, bay INT, PRIMARY KEY (aisle, bay)",
        "id INT AUTO_INCREMENT PRIMARY KEY, slug VARCHAR(30) NOT NULL UNIQUE",
    ],
    ids=["natural key", "unique name"],
)
def test_each_insert_adds_a_row(server, tmp_path, columns):
    file = script(tmp_path, f"CREATE TABLE t ({columns});")
    on(server, INSERT, file)
    before = sum(row_counts(server, "mtbench_0").values())
    row = on(server, INSERT, file).row
    assert sum(row_counts(server, "mtbench_0").values()) - before == row["iterations"] > 0
    assert row["errors"] == 0


def test_columns_without_a_valid_default_get_valid_values(server, tmp_path):
    file = script(
        tmp_path,
        "CREATE TABLE hut (",
        "  id INT AUTO_INCREMENT PRIMARY KEY,",
        "  beds INT NOT NULL CHECK (beds >= 2),",
        "  menu JSON NOT NULL,",
        "  place POINT NOT NULL,",
        "  SPATIAL KEY (place)",
        ");",
    )
    run = on(server, "--mode lifecycle --tables 2 --ddl", file)
    assert [run.phase(name)["iterations"] for name in ("insert", "select")] == [2, 2]


def test_a_counter_that_would_run_out_is_refused_beforehand(mariadb, tmp_path):
    file = script(tmp_path, "CREATE TABLE weekday (id TINYINT AUTO_INCREMENT PRIMARY KEY);")
    assert "too small" in on(mariadb, INSERT, file, status=3).err
    assert mariadb.schemas() == set()


def test_a_foreign_key_to_another_table_goes_and_its_index_stays(server, tmp_path):
    file = script(
        tmp_path,
        "CREATE TABLE song (",
        "  id INT AUTO_INCREMENT PRIMARY KEY, composer_id INT NOT NULL, label_id INT NOT NULL,",
        "  /*!50700 KEY by_label (label_id),*/",
        "  FOREIGN KEY (label_id) REFERENCES label (id),",
        "  FOREIGN KEY (composer_id) REFERENCES composer (id)",
        ");",
    )
    assert "composer" in on(server, "--mode create --tables 2 --ddl", file).err
    assert server.tables() == catalog_of(2)
    assert describe(server, "mtbench_0")["foreign keys"] == []
    assert indexed_columns(server, "mt_1") == {"id", "composer_id", "label_id"}


def test_tables_get_the_servers_character_set(server, tmp_path):
    # With four bytes for a character, this key would be too long.
    file = script(tmp_path, "CREATE TABLE page (path VARCHAR(900) PRIMARY KEY);")
    usual = server.value("SELECT @@GLOBAL.collation_server")
    server.sql("SET GLOBAL character_set_server = utf8mb3")
    try:
        on(server, "--mode create --tables 1 --ddl", file)
    finally:
        server.sql(f"SET GLOBAL collation_server = {usual}")
    assert "CHARSET=utf8mb3" in server.sql("SHOW CREATE TABLE mtbench_0.mt_0")[0][1]


def test_add_index_picks_a_column_that_can_be_indexed(mysql, tmp_path):
    file = script(tmp_path, "CREATE TABLE letter (draft TEXT, extras JSON, pages INT);")
    on(mysql, "--mode alter --alter add-index --tables 2 --ddl", file)
    assert indexed_columns(mysql, "mt_1") == {"pages"}


def test_two_tables_are_pointed_to_tenant_which_takes_them(mariadb, tmp_path):
    file = script(tmp_path, "CREATE TABLE cup (id INT);", "CREATE TABLE saucer (id INT);")
    assert "--tenant" in on(mariadb, "--mode create --ddl", file, status=2).err
    on(mariadb, "--mode create --tenants 1 --tenant", file)
    assert set(row_counts(mariadb, "mtbench_0")) == {"cup", "saucer"}
