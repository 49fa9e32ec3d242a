"""metadata, alter, growth and recovery."""

import json
import re
import time

import pymysql
import pytest

from binary import mtbench, on, start, strict_json
from proxy import Proxy, error_packet
from servers import FLAVORS, catalog_of, program, wait_until


@pytest.mark.sanitized
@pytest.mark.parametrize("shape", ["fk", "trigger"])
def test_metadata_grows_one_catalog_and_has_a_row_for_each_query(server, shape):
    run = on(server, "--mode metadata --tables 4,12 --time 5ms --shape", shape)
    assert len(run.rows) == 2 * 18
    assert not any(row.get("error_occurred") for row in run.rows)
    assert run.out.count("(exponent") == 18
    assert server.tables() == catalog_of(12)


def test_a_lookup_that_fails_or_gives_the_wrong_answer_spoils_only_its_row(mariadb):
    on(mariadb, "--mode create --tables 2 --shape fk")
    mariadb.sql("DROP TABLE mtbench_0.mt_1", "CREATE TABLE mtbench_0.mt_1 (id INT)")
    with Proxy(mariadb, lambda sql: "ORDER BY data_length" in sql and error_packet(1105)) as proxy:
        run = on(proxy, "--mode metadata --time 5ms")
    failed = [row["name"].split("/")[1] for row in run.rows if row.get("error_occurred")]
    assert failed == ["largest-tables", "keys-by-owner", "keys-by-referenced"]
    assert len(run.rows) == 18
    assert "error 1105" in run.phase("largest-tables")["error_message"]
    assert "got 0 rows" in run.phase("keys-by-owner")["error_message"]
    assert "failed: error 1105" in run.out


@pytest.mark.sanitized
def test_a_query_over_its_budget_is_gone_when_the_next_begins(server, tmp_path):
    (tmp_path / "q.sql").write_text("""SELECT BENCHMARK(1000000000000, MD5('{schema}.{table}'));
        -- The server fails this one if it still lists the first.
        SELECT IF(COUNT(*) = 0, 1, (SELECT 1 UNION SELECT 2)) FROM information_schema.processlist
        WHERE info LIKE 'SELECT BENCH%'""")
    run = on(server, "--mode metadata --tables 2 --time 5ms --budget 1 --query", tmp_path / "q.sql")
    assert run.phase("query-1")["error_message"] == "more than 1 s"
    assert run.phase("query-2")["iterations"] > 0


def test_a_users_query_cannot_write(mysql, tmp_path):
    mysql.sql("CREATE DATABASE shop", "CREATE TABLE shop.t SELECT 1 i")
    for sql, status in (("DELETE FROM shop.t", 2), ("WITH x AS (SELECT 1) DELETE FROM shop.t", 1)):
        (tmp_path / "q.sql").write_text(sql)
        on(
            mysql,
            "--mode metadata --tables 2 --time 5ms --query",
            tmp_path / "q.sql",
            status=status,
        )
    assert mysql.value("SELECT COUNT(*) FROM shop.t") == 1


@pytest.mark.sanitized
def test_alter_changes_every_table_and_leaves_the_catalog_usable(server):
    def having(view, column, name):
        return server.value(
            f"SELECT COUNT(*) FROM information_schema.{view} WHERE {column}='{name}'"
        )

    assert "projected_seconds" not in on(server, "--mode alter --tables 6 --project-to 600").row
    row = on(server, "--mode alter --tenant-rows 1 --project-to 600").row
    assert row["projected_seconds"] == pytest.approx(600 / row["items_per_second"])
    assert having("columns", "column_name", "mtbench_added") == 6
    on(server, "--mode alter --alter add-index")
    assert having("statistics", "index_name", "mtbench_added") == 6
    on(server, "--mode alter --alter-sql", ("ALTER TABLE {schema}.{table} ADD mine INT;",))
    assert having("columns", "column_name", "mine") == 6
    on(server, "--mode access,drop --op insert --time 50ms")
    assert server.schemas() == set()


@pytest.mark.parametrize(
    "sql",
    [
        "RENAME TO shop.t",
        "ALTER TABLE shop.t ADD i INT",
        "ADD i INT; DROP DATABASE shop",
        "EXCHANGE PARTITION p WITH TABLE shop.t",
    ],
)
def test_a_change_that_reaches_beyond_its_table_is_refused(sql):
    assert "--alter-sql" in mtbench("--mode alter --alter-sql", (sql,), status=2).err


@pytest.mark.sanitized
def test_a_bystander_feels_a_stall(mariadb):
    altering = []

    def delay(sql):
        altering.extend([sql] if "ADD COLUMN" in sql else [])
        time.sleep(0.3 if altering and ("mtbench_lone" in sql or "ADD COLUMN" in sql) else 0)

    with Proxy(mariadb, delay) as proxy:
        row = on(proxy, "--mode alter --tables 1 --bystander").row
    assert row["bystander_during_max_us"] > 300_000 > row["bystander_before_p50_us"]
    on(mariadb, "--mode drop --bystander")
    assert mariadb.schemas() == set()


def test_a_long_drop_shows_the_servers_state_and_can_be_interrupted(server):
    on(server, "--mode create --tables 3")
    with pymysql.connect(unix_socket=str(server.socket), user="root") as holder:
        holder.query("SELECT * FROM mtbench_0.mt_1")
        running = on(server, "--mode drop --drop-by schema", run=start)
        wait_until(lambda: "the server is: Waiting for" in running.process.stderr.readline())
        running.process.terminate()
        assert running.finish(143).row["error_occurred"]
        assert (
            server.value(
                "SELECT COUNT(*) FROM information_schema.processlist WHERE info LIKE 'DROP%'"
            )
            == 0
        )
    on(server, "--mode drop")
    assert server.schemas() == set()


@pytest.mark.sanitized
def test_growth_stops_at_its_rows_and_admits_when_it_proves_nothing(server):
    for _ in range(2):
        run = on(server, "--mode growth --pattern prefixed --rows 1234")
        assert server.sql(
            "SELECT COUNT(*), MIN(LENGTH(c)), MAX(LEFT(c, 26)) FROM mtbench_0.mt_0"
        ) == [(1234, 512, b"%026d" % 1233)]
    assert run.row["iterations"] == 1234
    assert "proves nothing" in run.out
    assert "rate_kept" not in run.row


@pytest.mark.parametrize("flavor", FLAVORS)
def test_growth_follows_the_data_past_the_pool(flavor, disk):
    flags = (
        "--mode growth --time 7 --durability off --server-option innodb_buffer_pool_size=12M --out"
    )
    row = mtbench(flags, disk / "out", "--sandbox", disk / "s", "--mysqld", program(flavor)).row
    file = (disk / "s/data/mtbench_0/mt_0.ibd").stat().st_size
    assert 0.6 * file < row["data_bytes"] < 1.2 * file
    assert row["page_reads_per_op"] > 0.1
    series = [strict_json(line) for line in (disk / "out/series.jsonl").read_text().splitlines()]
    assert "page_writes_per_op" in series[1]

    def rate(lines):
        return sum(line["operations"] for line in lines) / sum(line["interval_s"] for line in lines)

    early = [line for line in series[:-2] if line["data_bytes"] <= row["pool_bytes"]] or series[:1]
    assert row["rate_kept"] == pytest.approx(rate(series[-2:]) / rate(early))


@pytest.mark.parametrize("flavor", FLAVORS)
def test_recovery_finds_all_that_was_acknowledged(flavor, disk):
    record = {"format_version": 1, "program": "", "page_size": 16384, "temporary": False}
    record["series"] = re.search(
        r"sandbox of (\w+ \d+\.\d+)", mtbench("--mode ping --dry-run --mysqld", program(flavor)).out
    )[1]
    (disk / "mtbench-sandbox.json").write_text(json.dumps(record))
    backups = [disk / "data.copy/mine", disk / "data.new/mine"]
    for file in backups:
        file.parent.mkdir()
        file.touch()
    run = mtbench(
        "--mode recovery --tables 40 --link-speed 0.008 --recovery-goal 1000s --sandbox",
        disk,
        "--mysqld",
        program(flavor),
    )
    assert [row["name"].split("/")[1] for row in run.rows] == ["shutdown", "copy", "start", "crash"]
    assert run.phase("crash")["verified_rows"] > 0
    assert run.phase("crash")["verified_tables"] == 40
    assert run.phase("copy")["largest_bytes"] == pytest.approx(
        1e6 * (1000 - run.phase("start")["real_time"] / 1e6)
    )
    assert "crash recovery" in (disk / "server.log").read_text().lower()
    assert all(file.exists() for file in backups)
    assert not (disk / "mtbench-scratch").exists()
    assert (
        len(re.search(r"or at least ([\d,]+) tables", run.out)[1].replace(",", "").rstrip("0")) <= 2
    )


def test_recovery_crashes_with_all_its_tables_and_notices_a_loss(disk):
    count = "SELECT COUNT(*) FROM information_schema.tables WHERE table_name RLIKE '^(mt|crash)_'"
    (disk / "start.sql").write_text(
        "CREATE TABLE IF NOT EXISTS mysql.starts (tables INT);\n"
        f"INSERT INTO mysql.starts {count};\n"
        "SET @sql = CONCAT('SELECT * FROM mysql.starts INTO OUTFILE \"', @@secure_file_priv, "
        "'/', (SELECT COUNT(*) FROM mysql.starts), '\"');\n"
        "EXECUTE IMMEDIATE @sql;\n"
        "TRUNCATE TABLE mtbench_0.mt_0;\n"
    )
    flags = [
        "--mode recovery --tables 600 --layout system --durability relaxed --sandbox",
        disk / "s",
    ]
    run = mtbench(*flags, "--server-option", f"init_file={disk}/start.sql", status=1)
    assert "the crash lost rows: mtbench_0.mt_0 has 0" in run.err
    after_crash = max(disk.glob("s/tmp/[0-9]")).read_text().split()[-1]
    assert 600 <= int(after_crash) <= 602


def test_recovery_is_refused_where_it_makes_no_sense(mariadb):
    assert "sandbox only" in on(mariadb, "--mode recovery", status=3).err
    assert "survive a crash" in mtbench("--mode recovery --durability off", status=3).err
