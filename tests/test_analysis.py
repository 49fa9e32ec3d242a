"""tools/report and tools/compare."""

import base64
import json
import os
import random
import re
import signal

import pytest

from binary import on, start, tool
from mtbench_tools.analysis import loading, ratios
from servers import wait_until

NONE_SUCCEEDED = {"error_occurred": True, "error_message": "no run of it succeeded within --time"}


def saved_run(folder, rates, name="ping/threads:1", context=(), **more):
    rows = [
        {
            "name": name,
            "run_type": "iteration",
            "iterations": 9,
            "real_time": 1e6 / rate,
            "items_per_second": rate,
            "p99_us": 50,
            **more,
        }
        for rate in rates
    ]
    folder.mkdir()
    (folder / "result.json").write_text(
        json.dumps({"context": {"format_version": "1", **dict(context)}, "benchmarks": rows})
    )
    return folder


@pytest.fixture
def base(tmp_path):
    return saved_run(tmp_path / "base", [100, 102, 98], context={"table_open_cache": "4000"})


@pytest.mark.parametrize(
    ("rates", "more", "verdict", "status"),
    [
        ([99, 103, 100], {}, "no clear change", 0),
        ([80, 82, 79], {}, "SLOWER", 1),
        ([95, 95.1, 95.2], {}, "no clear change", 0),
        ([40, 160, 60], {}, "no clear change", 0),
        ([130, 131, 129], {}, "faster", 0),
        ([100, 101, 99], {"p99_us": 200}, "LONGER TAIL", 1),
        ([50, 51], {}, "Too few repetitions", 0),
        ([500, 501, 502], {"error_occurred": True}, "FAILED", 1),
        ([100, 101, 99], {"name": "ping/threads:2"}, "MISSING", 1),
    ],
)
def test_compare_gives_its_verdict(base, tmp_path, rates, more, verdict, status):
    assert verdict in tool(
        "compare", base, saved_run(tmp_path / "new", rates, **more), status=status
    )


@pytest.mark.parametrize(
    ("more", "verdict", "status"),
    [
        ({"iterations": 1}, "too rare", 0),
        ({"iterations": 1, "p99_us": 500}, "LONGER TAIL", 1),
        ({"iterations": 0, **NONE_SUCCEEDED}, "too rare", 0),
        ({"iterations": 0, "rejected": 2, **NONE_SUCCEEDED}, "FAILED", 1),
    ],
)
def test_a_rare_transaction_is_not_judged_by_how_often_it_was_drawn(
    tmp_path, more, verdict, status
):
    row = {"name": "traffic/refund/threads:1", "rejected": 0, "abandoned": 0}
    base = saved_run(tmp_path / "base", [2, 2, 2], **row, iterations=2)
    new = saved_run(tmp_path / "new", [1, 1, 1], **{**row, **more})
    assert verdict in tool("compare", base, new, "--require-verdict", status=status)


def test_a_transaction_that_was_never_drawn_is_no_failure(mariadb, tmp_path):
    workload = tmp_path / "load.sql"
    workload.write_text("-- name: usual, weight: 1000000\nDO 1;\n-- name: rare\nDO 2;\n")
    flags = "--mode traffic --tables 1 --time 50ms --warmup 0 --threads 1,2"
    out = tmp_path / "out"
    run = on(mariadb, flags, "--workload", workload, "--out", out)
    assert {row["iterations"] for row in run.rows if "/rare/" in row["name"]} == {0}
    assert re.search(r"traffic/rare/.* too rare", tool("compare", out))
    for saved in (out, out / "result.json"):
        assert not [each for each in loading.load(saved).headlines if each.severity == "problem"]


def test_compare_lists_settings_and_keeps_them_text_in_markdown(base, tmp_path):
    new = saved_run(tmp_path / "new", [100, 101, 99], context={"table_open_cache": "<b>|@all"})
    assert r"| table\_open\_cache | 4000 | \<b\>\|\@all |" in tool(
        "compare", base, new, "--markdown"
    )


def test_compare_says_what_changed_in_the_profiles(tmp_path):
    for side, more in (("base", 1), ("new", 10)):
        context = {"finding 0001": "ping/threads:1\tProfiled\tin\nx/profiles/p"}
        run = saved_run(tmp_path / side, [1], context=context, server_cpu_us_per_op=10 + 10 * more)
        folder = run / "profiles/p"
        folder.mkdir(parents=True)
        times = {"LOCK_open": 900 * more, "steady": 900, "mended": 9000 / more}
        locks = [{"name": name, "kind": "mutex", "total_us": us} for name, us in times.items()]
        syncs = [{"name": "fil_flush", "kind": "sync", "total_us": 90 * more}]
        (folder / "locks.json").write_text(json.dumps({"locks": locks, "io": syncs}))
        samples = {"parse": 10 * more, "steady": 10}
        functions = [{"name": f, "self_share": n / (10 + 10 * more)} for f, n in samples.items()]
        (folder / "cpu.json").write_text(json.dumps({"functions": functions}))
        (folder / "cpu.folded").write_text("".join(f"main;{f} {n}\n" for f, n in samples.items()))
    output = tool("compare", tmp_path / "base", tmp_path / "new")
    assert re.search(r"grew\n.*\n.*LOCK_open \(mutex\) +100.0 +1000.0", output)
    assert re.search(r"shrank\n.*\n.*mended \(mutex\) +1000.0 +100.0", output)
    assert re.search(r"fil_flush \(sync\) +10.0 +100.0", output)
    assert re.search(r"parse +10.0 +100.0", output)
    assert "steady" not in output
    graph = (folder / "cpu-diff.svg").read_text()
    assert re.search(r"parse \([^)]*; \+", graph)
    assert not re.search(r"steady \([^)]*; [+-]", graph)


def sides_of_one_run(folder, *rows):
    """Each row is a name, its rates, and further figures."""
    runs = [saved_run(folder / str(i), r[1], r[0], **r[2]) for i, r in enumerate(rows)]
    parts = [json.loads((run / "result.json").read_text()) for run in runs]
    parts[0]["benchmarks"] = [row for part in parts for row in part["benchmarks"]]
    (folder / "result.json").write_text(json.dumps(parts[0]))
    return folder


def test_compare_finds_the_sides_of_an_interleaved_run(tmp_path):
    rows = [
        (
            f"ping/mysqld:opt_{version}_mysqld/threads:{threads}",
            [rate * threads + noise for noise in (0, 1, -1)],
            {"label": f"mysqld:{version}"},
        )
        for version, rate in (("8.0.33", 100), ("8.4.2", 70))
        for threads in (1, 4)
    ]
    run = sides_of_one_run(tmp_path, *rows)
    output = tool("compare", run, status=1)
    assert re.findall(r"mysqld:8.0.33 -> 8.4.2/threads:(\d) +0.70x .* SLOWER", output) == ["1", "4"]
    assert tool("compare", run, "--by", "threads").count("threads:1 -> 4") == 2
    assert "mysqld, threads" in tool("compare", run, "--by", "tables", status=2)
    assert "no sides" in tool("compare", run / "0", status=2)


@pytest.mark.parametrize(
    ("interval", "verdict", "status"),
    [
        ((0.94, 0.96), "SLOWER", 1),
        ((0.975, 0.995), "no clear change", 0),
        ((0.90, 1.01), "no verdict", 125),
    ],
)
def test_compare_judges_a_pair_by_its_own_interval(tmp_path, interval, verdict, status):
    low, high = interval
    ratio = {"ratio": (low * high) ** 0.5, "ratio_low": low, "ratio_high": high}
    run = sides_of_one_run(
        tmp_path,
        ("ping/threads:1", [100], {"rounds": 5}),
        ("ping/threads:2", [100], {"rounds": 5, **ratio}),
    )
    output = tool("compare", run, "--threshold", "3", "--require-verdict", status=status)
    assert re.search(rf"\({low:.3f} to {high:.3f}\) .* {verdict}", output)


def test_a_required_verdict_must_rule_a_regression_out(base, tmp_path):
    noisy = saved_run(tmp_path / "noisy", [40, 160, 60])
    assert "no verdict" in tool("compare", base, noisy, "--require-verdict", status=125)


@pytest.mark.parametrize(
    ("base_bound", "tenants", "new_bound", "verdict", "status"),
    [
        (0, 50, 1, "only a bound", 125),
        (1, 200, 0, "only a bound", 125),
        (1, 50, 0, "SLOWER", 1),
        (0, 200, 1, "faster", 0),
        (1, 100, 1, "no clear change", 0),
    ],
)
def test_a_lower_bound_is_never_judged_to_be_less(
    tmp_path, base_bound, tenants, new_bound, verdict, status
):
    def search(folder, tenants, bound):
        answer = {"capacity_tenants": tenants, "capacity_is_lower_bound": bound}
        return saved_run(tmp_path / folder, [9, 9, 9], "capacity/threads:1", **answer)

    sides = search("base", 100, base_bound), search("new", tenants, new_bound)
    assert verdict in tool("compare", *sides, "--require-verdict", status=status)


def test_a_lower_bound_in_any_repetition_marks_the_case(tmp_path):
    run = saved_run(tmp_path / "run", [9, 9, 9], "capacity/threads:1", capacity_is_lower_bound=0)
    document = json.loads((run / "result.json").read_text())
    document["benchmarks"][1]["capacity_is_lower_bound"] = 1
    (run / "result.json").write_text(json.dumps(document))
    (case,) = loading.load(run).cases.values()
    assert case.is_lower_bound


def test_a_pair_at_a_fixed_rate_is_judged_by_its_tail(tmp_path):
    figures = {"rounds": 5, "target_per_second": 100}
    ratio = {"ratio": 1, "ratio_low": 0.99, "ratio_high": 1.01}
    tail = {"p99_ratio": 2, "p99_ratio_low": 0.5, "p99_ratio_high": 8}
    run = sides_of_one_run(
        tmp_path,
        ("ping/threads:1", [100], figures),
        ("ping/threads:2", [100], {**figures, **ratio, **tail}),
    )
    assert "no verdict" in tool("compare", run, "--require-verdict", status=125)


def test_intervals_cover_the_true_ratio_as_often_as_they_claim():
    rng = random.Random(1)
    covered = 0
    for _ in range(1000):
        base, new = ([scale * rng.lognormvariate(0, 0.1) for _ in range(5)] for scale in (1, 0.8))
        low, high = ratios.ratio(base, new, 0.95).interval
        covered += low < 0.8 < high
    assert 930 < covered < 980


@pytest.mark.parametrize(
    "content",
    ["", "[]", '{"context": {}}', '{"context": {"format_version": "2"}, "benchmarks": []}'],
)
def test_what_is_no_result_is_named(base, tmp_path, content):
    (tmp_path / "odd.json").write_text(content)
    assert "odd.json" in tool("compare", base, tmp_path / "odd.json", status=2)


@pytest.mark.parametrize("seconds", [(1, 0.9, 0.02), (1, 3.1, 1, 1, 0.02)], ids=["even", "stalled"])
def test_charts_leave_out_the_sliver_that_ends_a_series(base, seconds):
    lines = [{"name": "ping/threads:1", "repetition": 0, "interval_s": s} for s in seconds]
    (base / "series.jsonl").write_text("\n".join(map(json.dumps, lines)))
    assert loading.load(base).cases["ping/threads:1"].series == lines[:-1]


def test_a_series_with_nothing_to_plot_still_gives_a_report(tmp_path):
    name = "create/tables:25"
    run = saved_run(tmp_path / "run", [24], name, tables_existing=0)
    stall = {"name": name, "repetition": 0, "elapsed_s": 1, "interval_s": 1, "operations": 0}
    (run / "series.jsonl").write_text(json.dumps(stall))
    assert name in report_of(run)


def test_a_report_keeps_text_as_text_and_loads_nothing(base, tmp_path):
    attack = "<script>$x^$</script>"
    other = saved_run(
        tmp_path / "other",
        [5, 6],
        name="ping/threads:" + attack.replace("/", ""),
        context={"table_open_cache": attack},
    )
    tool("report", base, other, "-o", tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text()
    assert "<script" not in page
    assert "Settings that differ" in page
    sources = re.findall(r'src="([^"]*)"', page)
    assert sources
    assert all(
        b"<script" not in base64.b64decode(source.removeprefix("data:image/svg+xml;base64,"))
        for source in sources
    )


def test_a_report_names_every_server_and_says_once_what_was_cancelled(tmp_path):
    row = "metadata/scrape/tables:10/threads:1"
    servers = {"server": "MySQL 8.4.2", f"{row} server": "MariaDB 10.11.19"}
    run = saved_run(tmp_path / "run", [1, 1], row, servers, error_occurred=True, budget_us=3e6)
    tool("report", run, "-o", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "MariaDB 10.11.19, MySQL 8.4.2" in page
    assert "took over 3 s in some case, and were cancelled: scrape." in page
    assert "Not completed" not in page


def report_of(folder):
    tool("report", folder, "-o", folder.parent / "report.html")
    return (folder.parent / "report.html").read_text()


def test_a_report_takes_a_query_that_overran_once_and_any_folder_name(tmp_path):
    run = saved_run(
        tmp_path / os.fsdecode(b"caf\xe9"), [5, 5], "metadata/scrape/tables:10", p50_us=4e3
    )
    document = json.loads((run / "result.json").read_text())
    first = document["benchmarks"][0]
    del first["p99_us"], first["p50_us"]
    first |= {"error_occurred": True, "budget_us": 3e6}
    (run / "result.json").write_text(json.dumps(document))
    tool("report", run, run, "-o", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "was scrape, at 4 ms" in page
    assert "were cancelled: scrape" in page
    assert "caf\ufffd" in page


def test_a_report_claims_no_more_than_its_figures_know(tmp_path):
    counters = {
        "sync_wait_share": 0.435,
        "sync_bound": 0,
        "open_table_cliff_tables": 250,
        "miss_cost_us": 124,
        "miss_cost_low_us": -54,
        "largest_bytes": 137.4 * 2**30,
        "largest_tables": 1_412_345,
        "target_per_second": 100,
    }
    page = report_of(saved_run(tmp_path / "run", [100, 100], **counters))
    assert "up to 1.8 times the rate" in page
    assert "what a miss adds is within the noise" in page
    assert "140 GiB or 1,400,000 such tables" in page
    assert "Side by side, at a fixed rate" in page


def test_compare_says_when_the_machine_was_busy(base, tmp_path):
    new = saved_run(tmp_path / "new", [50, 51, 52], machine_busy=1)
    assert re.search(r"\(busy machine\) .* SLOWER", tool("compare", base, new, status=1))


def test_a_report_shows_an_interrupted_run_as_such(mariadb, tmp_path):
    running = on(mariadb, "--mode create --tables 50k --report --out", tmp_path, run=start)
    wait_until((tmp_path / "series.jsonl").exists)
    running.process.send_signal(signal.SIGINT)
    running.finish(130)
    page = (tmp_path / "report.html").read_text()
    assert re.search(r"Not completed, with [\d,]+ done: interrupted by SIGINT", page)
    assert "Create rate and tail" in page
