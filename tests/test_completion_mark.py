"""A large catalog is not listed for every case, and figures stay right when it was changed."""

import pytest

from binary import mtbench, on
from proxy import Proxy
from servers import catalog_of

ALL = catalog_of(25, 1)
ACCESS = "--mode access --time 50ms --threads 1"
INSERTS = (
    "--mode access --op insert --time 2s --threads 1"  # One commit can wait long for the disk.
)

pytestmark = pytest.mark.sanitized


@pytest.fixture
def kept(server):
    """Many schemas make a catalog large, however few tables it has."""
    on(server, "--mode access --tables 25 --tables-per-schema 1 --time 1ms")
    return server


def listings(server, flags):
    seen = []
    with Proxy(server, seen.append) as proxy:
        on(proxy, flags)
    return sum(sql.startswith(("SHOW FULL TABLES", "SHOW TABLES FROM mtbench_")) for sql in seen)


def test_a_complete_catalog_is_listed_only_by_modes_that_need_every_table(kept):
    assert listings(kept, ACCESS + " --active 2,25") == 0
    assert listings(kept, "--mode metadata --time 1ms") == 1
    assert listings(kept, "--mode alter") == 25
    kept.sql("DROP TABLE mtbench.mtbench_census")  # As in a catalog of an earlier release.
    assert [listings(kept, ACCESS) for _ in range(2)] == [25, 0]
    assert on(kept, "--mode drop").row["iterations"] == 25
    assert kept.schemas() == set()


def test_what_somebody_has_removed_is_made_anew(kept):
    for removal, flags in (
        ("DROP TABLE mtbench_7.mt_7", ACCESS),
        ("DROP TABLE mtbench_1.mt_1", INSERTS + " --warmup 0 --active 2"),
        ("DROP DATABASE mtbench_20", ACCESS + " --active 1"),
        ("DROP TABLE mtbench_0.mt_0", "--mode metadata --time 1ms"),
        ("DROP TABLE mtbench_9.mt_9", "--mode create"),
    ):
        kept.sql(removal)
        run = on(kept, flags)
        assert all(row["iterations"] > 0 and row["errors"] == 0 for row in run.rows), removal
        assert kept.tables() == ALL, removal
    kept.sql("DROP TABLE mtbench_3.mt_3")
    on(kept, ACCESS, "--tables 27 --active 1")
    assert kept.tables() == catalog_of(27, 1)


def test_a_row_that_somebody_has_removed_is_made_anew(mariadb):
    on(mariadb, "--mode access --tables 25 --tables-per-schema 1 --time 1ms")
    mariadb.sql("DELETE FROM mtbench_24.mt_24")
    selects = iter(range(10**6))

    def slow_at_first(sql):
        """So that the pass over the tables runs out of time."""
        return sql.startswith("SELECT c ") and next(selects) == 0 and "SELECT SLEEP(0.4)"

    with Proxy(mariadb, slow_at_first) as proxy:
        run = on(
            proxy, "--mode access --time 300ms --warmup 0 --threads 1 --distribution sequential"
        )
    assert "starts over" in run.err
    assert not run.row.get("error_occurred")
    assert mariadb.value("SELECT COUNT(*) FROM mtbench_24.mt_24") == 1


def test_a_server_that_takes_no_writes_gets_no_census(mariadb):
    on(mariadb, "--mode access --tables 25 --tables-per-schema 1 --time 1ms")
    mariadb.sql("DROP TABLE mtbench.mtbench_census", "SET GLOBAL read_only=1")
    try:
        on(mariadb, ACCESS)
    finally:
        mariadb.sql("SET GLOBAL read_only=0")
    assert mariadb.sql("SHOW TABLES FROM mtbench") == [("manifest",)]


def test_a_sweep_over_settings_mends_a_kept_sandbox(disk):
    flags = [*ACCESS.split(), "--durability", "off", "--sandbox", disk]
    mtbench(flags, "--tables 25 --tables-per-schema 1")
    (disk / "drop.sql").write_text("DROP TABLE mtbench_0.mt_0;\n")
    mtbench(f"--mode ping --time 1ms --server-option init_file={disk}/drop.sql --sandbox", disk)
    run = mtbench(flags, "--vary-option max_connections=30,40")
    assert "starts over" in run.err
    assert [row["errors"] for row in run.rows] == [0, 0]
    assert (disk / "data/mtbench_0/mt_0.ibd").exists()
