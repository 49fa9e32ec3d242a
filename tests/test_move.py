"""--mode move, and a move or a noisy neighbour beside other traffic."""

import signal

import pytest

from binary import mtbench, on, start
from servers import FLAVORS, children_of, is_running, program, wait_until
from tenants import script
from test_backup import with_client

WAYS = ["dump", "tablespaces", "replication"]
BRIEF = "--time 200ms --warmup 0 --durability off --server-option loose_innodb_log_file_size=16M"
TABLES = [
    "CREATE TABLE account (id INT PRIMARY KEY, n INT);",
    """CREATE TABLE entry (id INT AUTO_INCREMENT PRIMARY KEY, account INT,
       FOREIGN KEY (account) REFERENCES account (id));""",
    "CREATE TABLE `-odd note` (id INT AUTO_INCREMENT PRIMARY KEY, body TEXT, FULLTEXT (body));",
    "CREATE TABLE part (id INT PRIMARY KEY) PARTITION BY HASH (id) PARTITIONS 2;",
    """CREATE TRIGGER noted AFTER INSERT ON entry FOR EACH ROW
       INSERT INTO `-odd note` (body) VALUES ('entered');""",
    "CREATE VIEW entries AS SELECT id FROM entry;",
    "INSERT INTO account VALUES (1, 0), (2, 0), (3, 0), (4, 0);",
    "INSERT INTO part VALUES (1), (2);",
]


@pytest.fixture
def ledger(tmp_path):
    """Each transaction adds two rows, in statements that commit by themselves."""
    workload = tmp_path / "load.sql"
    workload.write_text(
        "UPDATE account SET n = n + 1 WHERE id = {key:account};\n"
        "INSERT INTO entry (account) VALUES ({key:account});\n"
    )
    return ["--tenant", script(tmp_path, *TABLES), "--workload", workload, "--tenants", "2"]


@pytest.mark.sanitized
@pytest.mark.parametrize("flavor", FLAVORS)
def test_each_way_brings_every_acknowledged_write(flavor, ledger, tmp_path):
    slow = with_client(flavor, tmp_path, "sleep 0.3")
    run = mtbench("--mode move --rate 200", BRIEF, ledger, "--mysqld", slow, connector=flavor)
    assert [row["name"].split("/")[1] for row in run.rows] == WAYS
    dump, tablespaces, replication = run.rows
    assert all(row["verified_tables"] == 4 and row["during_p99_us"] > 0 for row in run.rows)

    # The tenant is frozen during a slow load, unless replication catches up afterwards.
    assert dump["real_time"] >= dump["freeze_us"] > 300_000
    assert replication["real_time"] - replication["freeze_us"] > 300_000
    assert replication["served_during_move"] > 0
    added = replication["verified_rows"] - tablespaces["verified_rows"]
    assert added >= 2 * replication["served_during_move"]


@pytest.mark.parametrize("way", WAYS)
def test_a_row_removed_on_the_target_fails_the_move(way, ledger, tmp_path):
    lossy = with_client("mariadb", tmp_path, '"$real" "$@" -e "DELETE FROM mtbench_1.part LIMIT 1"')
    run = mtbench(
        f"--mode move --move-by {way} --rate 50", BRIEF, ledger, "--mysqld", lossy, status=1
    )
    assert "in the moved tenant, schema mtbench_1 has" in run.err
    assert run.phase(way)["error_occurred"]
    assert "freeze_us" not in run.phase(way)


def test_a_table_without_transactions_is_moved_by_replication(ledger, tmp_path):
    script(tmp_path, *(table.replace("(body));", "(body)) ENGINE=MyISAM;") for table in TABLES))
    run = mtbench("--mode move --move-by replication --rate 2000", BRIEF, ledger)
    assert run.row["verified_rows"] > 6


def test_a_search_has_its_neighbour_from_the_first_probe(ledger):
    flags = "--mode capacity --meanwhile neighbour --goal-p99 5s --capacity-budget 3s"
    run = mtbench(flags, BRIEF, ledger)
    assert any(row["name"].startswith("capacity/neighbour/") for row in run.rows)


def test_an_own_server_gives_a_dump_and_keeps_the_tenant(mariadb, ledger):
    run = on(mariadb, "--mode move --time 200ms --warmup 0 --durability off", ledger)
    assert run.row["name"].startswith("move/dump/")
    assert run.out.count("in a sandbox only") == 2
    entries = mariadb.value("SELECT COUNT(*) FROM mtbench_1.entry")
    assert run.row["verified_rows"] == 6 + 2 * entries > 6
    assert "sandbox only" in on(mariadb, "--mode move --move-by replication", status=3).err


def test_a_noisy_tenant_is_moved_beside_a_replica(ledger):
    flags = "--mode traffic --rate 100 --meanwhile move,neighbour --move-by replication --replica"
    run = mtbench(flags, BRIEF, ledger)
    moved, noisy = run.phase("move"), run.phase("neighbour")
    assert moved["served_during_move"] >= noisy["iterations"] > 0
    assert moved["verified_rows"] >= 6 + 2 * noisy["iterations"]
    assert run.rows[0]["replica_verified_tables"] == 8


def test_a_neighbour_floods_one_tenant_which_is_in_none_of_the_others_figures(mariadb, ledger):
    flags = "--mode traffic --time 500ms --warmup 0 --rate 100 --arrivals even"
    run = on(mariadb, flags, "--meanwhile neighbour --neighbour-connections 2", ledger)
    quiet, noisy = (mariadb.value(f"SELECT SUM(n) FROM mtbench_{n}.account") for n in (0, 1))
    others, neighbour = run.rows[0], run.phase("neighbour")
    assert neighbour["threads"] == 2
    assert 0 <= noisy - neighbour["iterations"] < 100
    assert others["iterations"] + round(others["alone_per_second"] / 2) == pytest.approx(
        quiet, abs=5
    )


def test_single_rows_leave_the_tenant_alone_that_is_moved(mariadb):
    flags = "--mode access --op insert --tables 4 --tables-per-schema 2 --batch 3 --rate 300"
    run = on(mariadb, flags, "--time 200ms --warmup 0 --durability off --meanwhile move")
    assert run.phase("move")["verified_tables"] == 2
    assert mariadb.value("SELECT COUNT(*) FROM mtbench_1.mt_2") == 0
    assert mariadb.value("SELECT COUNT(*) FROM mtbench_0.mt_0") > 0


def test_a_lone_tenant_has_no_neighbours():
    for flags in ("--mode move", "--mode traffic --meanwhile neighbour"):
        assert "has only one" in mtbench(flags, "--tables 3", status=3).err


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_move_that_is_ended_leaves_nothing_for_long(ending, ledger, disk, tmp_path):
    stuck = with_client("mariadb", tmp_path, f"touch {tmp_path}/loaded; exec sleep 60")
    flags = [*BRIEF.split(), *ledger, "--sandbox", disk]
    running = start("--mode move --move-by replication --rate 50 --mysqld", stuck, flags)
    wait_until((tmp_path / "loaded").exists)
    children = children_of(running.process.pid)
    assert len(children) == 3  # Two servers and the client.
    running.process.send_signal(ending)
    running.finish(None)
    wait_until(lambda: not any(map(is_running, children)))

    query = "SELECT 1 FROM mysql.user WHERE user = 'mtbench_replica'"
    (tmp_path / "ask.sql").write_text(f"{query} INTO OUTFILE '{disk}/tmp/accounts';\n")
    mtbench("--mode traffic --mysqld", program("mariadb"), flags)
    mtbench(
        "--mode ping --time 1ms --sandbox", disk, f"--server-option init_file={tmp_path}/ask.sql"
    )
    assert (disk / "tmp/accounts").read_text() == ""
    assert not (disk / "mtbench-scratch").exists()
