"""What users stored in the first release of each format opens in this one.

cde0e76 made catalog.sql, results/, and ddl-catalog.sql from ddl.sql. 28e261b made tenants.sql,
and club-catalog.sql and typed-results/ from club.sql. twin/ is a masked twin in format 1.
"""

import html
import json
import shutil

import pytest

from binary import mtbench, on, tool
from servers import ROOT, Server, catalog_of

STORED = ROOT / "tests/first_formats"
RESULTS = STORED / "results"


def statements_of(name):
    return (STORED / name).read_text().split(";\n")[:-1]


CATALOG = statements_of("catalog.sql")


def test_a_catalog_is_used_grown_and_dropped(server):
    server.sql(*CATALOG)
    row = on(server, "--mode access --time 10ms").row
    assert row["name"].startswith("access/tables:3/layout:file/")
    assert on(server, "--mode create --tables 5 --shape int-pk").row["iterations"] == 2
    assert server.tables() == catalog_of(5, 2)
    assert on(server, "--mode drop").row["iterations"] == 5
    assert server.schemas() == set()


def test_a_manifest_of_format_2_is_built_used_and_dropped(mariadb):
    mariadb.sql(*statements_of("tenants.sql"))
    on(mariadb, "--mode create,access --time 10ms")
    assert mariadb.value("SELECT COUNT(*) FROM mtbench_1.seen") == 4
    mariadb.sql("CREATE TABLE mtbench_0.migrated (i INT)")
    on(mariadb, "--mode drop")
    assert mariadb.schemas() == set()


def test_a_ddl_catalog_of_format_1_is_grown_filled_and_dropped(server):
    server.sql(*statements_of("ddl-catalog.sql"))
    assert on(server, "--mode create --tables 5 --ddl", STORED / "ddl.sql").row["iterations"] == 2
    inserted = on(server, "--mode access --op insert --time 50ms --warmup 0").row["iterations"]
    counts = (server.value(f"SELECT COUNT(page) FROM {name}") for name in catalog_of(5, 2))
    assert sum(counts) == inserted > 0
    assert on(server, "--mode drop").row["iterations"] == 5
    assert server.schemas() == set()


def test_tenants_keep_their_rows_accounts_and_migration(mariadb):
    accounts = "SELECT COUNT(*) FROM mysql.user WHERE user LIKE 'mtbench%'"
    mariadb.sql(*statements_of("club-catalog.sql"))
    members = mariadb.sql("SELECT * FROM mtbench_1.member")
    flags = "--mode access --time 50ms --warmup 0 --tenant"
    assert "/tables:4/tenants:2/" in on(mariadb, flags, STORED / "club.sql").row["name"]
    assert mariadb.sql("SELECT * FROM mtbench_1.member") == members
    assert mariadb.value("SELECT COUNT(*) FROM mtbench_0.paid") == 3
    # The stored migration has added this column, to the trial tenant too.
    on(mariadb, "--mode alter", ["--alter-sql", "ALTER TABLE member DROP COLUMN joined"])
    assert mariadb.value(accounts) == 2
    on(mariadb, "--mode drop")
    assert (mariadb.schemas(), mariadb.value(accounts)) == (set(), 0)


def test_a_typed_result_folder_gives_its_whole_report(tmp_path):
    tool("report", STORED / "typed-results", "-o", tmp_path / "report.html")
    page = html.unescape((tmp_path / "report.html").read_text())
    run = json.loads((STORED / "typed-results/mtbench-run.json").read_text())
    assert len(run["headlines"]) >= 4
    assert all(headline["text"] in page for headline in run["headlines"])
    assert "no verdict" in tool("compare", *[STORED / "typed-results"] * 2)


def test_a_sandbox_starts_with_its_catalog(disk):
    with Server("mariadb") as server:
        server.sql(*CATALOG)
        series = ".".join(server.value("SELECT VERSION()").split(".")[:2])
        server.process.terminate()
        server.process.wait()
        shutil.move(server.folder / "data", disk)
    record = {
        "format_version": 1,
        "series": f"MariaDB {series}",
        "program": server.process.args[0].as_posix(),
        "page_size": 16384,
        "temporary": False,
    }
    (disk / "mtbench-sandbox.json").write_text(json.dumps(record))
    row = mtbench("--mode create --tables 4 --sandbox", disk).row
    assert (row["iterations"], row["tables_existing"]) == (1, 3)
    assert json.loads((disk / "mtbench-sandbox.json").read_text()) == record


@pytest.mark.parametrize(
    "shown",
    [
        "300 tables were created at",
        "The table cache gives out near",
        "The slowest metadata query that finished was",
        "of the lock waiting was on",
        "the server lists all 300 tables",
        "Create rate and tail as the catalog grows",
        "Throughput and misses against active tables",
        "Metadata latency",
        "Shutdown, copy, start and recovery",
        "Lock flame graph: create/tables:300",
        "table_open_cache: <b>100</b>",
    ],
)
def test_a_result_folder_gives_its_whole_report(first_report, shown):
    assert shown in first_report


def test_a_twin_gives_its_tenants_and_its_rates(mariadb):
    run = on(mariadb, "--config", STORED / "twin/twin.toml", "--mode traffic --time 1s --rate 50")
    assert "left out: 1 (administration)" in run.out
    rows = [mariadb.value(f"SELECT COUNT(*) FROM mtbench_{tenant}.item") for tenant in range(3)]
    assert sorted(rows) == [2, 6, 6]
    # Its three requests took ten seconds.
    run = on(
        mariadb, "--config", STORED / "twin/twin.toml", "--mode traffic --time 1ms", status=None
    )
    assert run.rows[0]["target_per_second"] == pytest.approx(0.3)


@pytest.fixture(scope="module")
def first_report(tmp_path_factory):
    page = tmp_path_factory.mktemp("report") / "report.html"
    tool("report", RESULTS, "-o", page)
    return page.read_text()


def test_a_result_folder_is_compared_with_a_new_run_and_moved_aside_whole(mariadb, tmp_path):
    shutil.copytree(RESULTS, tmp_path / "out")
    on(mariadb, "--mode create --tables 300 --out", tmp_path / "out")
    before = {file.relative_to(RESULTS) for file in RESULTS.rglob("*")}
    aside = tmp_path / "out/earlier-1"
    assert {file.relative_to(aside) for file in aside.rglob("*")} == before
    table = tool("compare", aside, tmp_path / "out", status=1).splitlines()
    (created,) = (line for line in table if line.startswith("  create/"))
    assert created.endswith("no verdict")
    assert "MISSING" in "".join(table)
