import re
import time

import pytest

from binary import mtbench, on
from proxy import Proxy
from servers import FLAVORS, program


def statements_of(server, flags):
    seen = []
    with Proxy(server, seen.append) as proxy:
        on(
            proxy,
            "--mode access --op insert --tables 40 --tables-per-schema 10 --threads 1",
            "--warmup 0 --time 300ms",
            flags,
        )
    return [
        match[1] for sql in seen if (match := re.match(r"INSERT INTO (mtbench_\d+\.\w+)", sql))
    ][:12]


@pytest.mark.sanitized
@pytest.mark.parametrize("batch", [1, 7])
def test_the_server_holds_a_row_for_each_insert_that_counted(server, batch):
    row = on(
        server, f"--mode access --op insert --tables 3 --time 300ms --warmup 0 --batch {batch}"
    ).row
    assert (
        sum(server.value(f"SELECT COUNT(*) FROM {table}") for table in server.tables())
        == row["iterations"]
    )


@pytest.mark.sanitized
def test_ping_counts_what_the_server_counts(server):
    before = server.status("Com_do")
    row = on(server, "--mode ping --time 200ms --warmup 0 --batch 64").row
    assert server.status("Com_do") - before == row["iterations"]


def test_a_seed_repeats_the_sequence_and_placement_picks_the_tables(mariadb):
    first = statements_of(mariadb, "--seed 5 --distribution zipf")
    assert (
        first
        == statements_of(mariadb, "--seed 5 --distribution zipf")
        != statements_of(mariadb, "--seed 6 --distribution zipf")
    )
    in_order = "--active 3 --distribution sequential --placement "
    assert statements_of(mariadb, in_order + "spread")[:4] == [
        "mtbench_0.mt_0",
        "mtbench_1.mt_10",
        "mtbench_2.mt_20",
        "mtbench_0.mt_0",
    ]
    assert set(statements_of(mariadb, in_order + "packed")) == {
        f"mtbench_0.mt_{i}" for i in range(3)
    }


def test_a_failure_in_mid_batch_counts_what_came_before_it(server):
    on(server, "--mode create --tables 8")
    server.sql("ALTER TABLE mtbench_0.mt_5 DROP COLUMN pad")
    flags = "--mode access --op insert --distribution sequential --threads 1 --batch 8 --warmup 0"
    run = on(server, flags, status=1)
    assert (run.row["iterations"], run.row["errors"], run.row["errors_1054"]) == (5, 1, 1)
    assert "in: INSERT INTO mtbench_0.mt_5" in run.err


@pytest.mark.parametrize("threads", [1, 8])
@pytest.mark.timing
def test_a_known_delay_gives_the_known_rate(mariadb, threads):
    with Proxy(mariadb, lambda sql: time.sleep(0.01)) as proxy:
        row = on(proxy, f"--mode ping --time 2 --warmup 0 --threads {threads}").row
    assert row["p50_us"] > 9900
    assert row["items_per_second"] <= 100 * threads
    # Little's law holds however slow this machine is.
    assert row["items_per_second"] * row["mean_us"] / 1e6 == pytest.approx(threads, rel=0.05)


@pytest.mark.timing
def test_a_stall_shows_in_the_tail_at_a_fixed_rate(mariadb):
    pings = iter(range(10**6))
    with Proxy(
        mariadb, lambda sql: time.sleep(2) if sql == "DO 1" and next(pings) == 100 else None
    ) as proxy:
        row = on(proxy, "--mode ping --time 5 --warmup 0 --threads 1 --rate 100").row
    assert row["p99_us"] > 1.8e6
    assert row["service_p99_us"] < 1e6
    assert row["iterations"] + row["unsent"] == 500


def test_overload_is_reported_and_ends_on_time(mariadb):
    run = on(mariadb, "--mode ping --time 300ms --warmup 0 --rate 100M")
    assert run.row["overloaded"] == 1
    assert "overload" in run.err


@pytest.mark.parametrize("flavor", FLAVORS)
def test_cache_finds_the_cliffs_and_its_advice_removes_them(flavor, disk):
    per_connection, settings, cliffs, costs = {
        "mariadb": (
            500,
            "table_open_cache=500 innodb_buffer_pool_size=12M innodb_open_files=300",
            {"buffer_pool", "open_files"},
            set(),
        ),
        "mysql": (250, "table_open_cache=4000", {"dictionary"}, {"dictionary_miss"}),
    }[flavor]

    def survey(*more):
        options = ["table_definition_cache=450", *settings.split(), *more]
        return mtbench(
            "--mode cache --time 200ms --tables 900 --durability off",
            ["--sandbox", disk, "--mysqld", program(flavor)],
            *(f"--server-option {option}" for option in options),
        )

    def members(row, suffix):
        return {key.removesuffix(suffix) for key in row if key.endswith(suffix)}

    run = survey()
    assert "Point 1 of " in run.err
    cost = run.phase("cost")
    assert members(cost, "_cliff_tables") == {"open_table", "definition", *cliffs}
    assert cost["open_table_cliff_tables"] == pytest.approx(per_connection, rel=0.15)
    assert cost["definition_cliff_tables"] == pytest.approx(470, rel=0.25)
    assert members(cost, "_cost_us") == {"miss", "open_miss", "definition_miss", *costs}
    for kind in members(cost, "_cost_us"):
        assert (
            cost[f"{kind}_cost_low_us"] <= cost[f"{kind}_cost_us"] <= cost[f"{kind}_cost_high_us"]
        )

    advice = re.findall(r"\w+=\d+", run.out.partition("start the server with")[2].splitlines()[1])
    assert ("max_connections=1100" in advice) == (flavor == "mysql")
    assert cost.get("dictionary_cache_tables") == {"mysql": 151}.get(flavor)
    mended = survey(*advice)
    assert "the sweep saw no misses" in mended.out
    assert "the present settings hold 900" in mended.out
    assert "Cliff" not in mended.out
    assert not any("miss_cost_us" in row for row in mended.rows)
