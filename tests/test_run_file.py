"""mtbench-run.json, against the Google Benchmark JSON of the same run and against SciPy."""

import shutil

import pytest

from binary import on, strict_json, tool
from mtbench_tools.analysis import loading, ratios


@pytest.fixture(scope="module")
def saved(running_mariadb, tmp_path_factory):
    running_mariadb.reset()
    folder = tmp_path_factory.mktemp("run")
    flags = "--mode create,access,metadata,drop --tables 4,9 --time 2ms --benchmark_repetitions=3"
    run = on(running_mariadb, flags, "--out", folder)
    return folder, run, strict_json((folder / "mtbench-run.json").read_text())


def test_both_files_have_the_same_figures_and_each_metric_is_declared(saved):
    _, run, typed = saved
    plain = {(row["name"], row["repetition_index"]): row for row in run.rows}
    rows = [(trial["repetition"], row) for trial in typed["trials"] for row in trial["rows"]]
    assert len(rows) == len(plain)
    for repetition, row in rows:
        other = plain[row["name"], repetition]
        assert row["figures"] == pytest.approx({name: other[name] for name in row["figures"]})
        assert set(row["figures"]) <= set(typed["metrics"])
    assert typed["metrics"]["p99_us"] == {"title": "p99", "unit": "us", "better": "lower"}


def test_a_finding_is_data(saved):
    (checked,) = (
        f for f in saved[2]["trials"][0]["rows"][0]["findings"] if f["topic"] == "Checked"
    )
    assert (checked["kind"], checked["severity"]) == ("all_created", "info")
    assert checked["facts"]["tables"] == {"value": 4, "unit": "count"}
    assert checked["text"].startswith("the server lists all 4 tables")


def test_the_summary_and_the_gate_give_one_ratio(saved):
    folder, run, typed = saved
    cases = loading.load(folder).cases
    assert len(typed["ratios"]) == 3
    for ours in typed["ratios"]:
        base, other = (cases[ours[side]].values(ours["metric"]) for side in ("base", "row"))
        gate = ratios.ratio(base, other, 0.95)
        assert (ours["value"], *ours["interval"]) == pytest.approx((gate.value, *gate.interval))
        assert str(gate) in run.out


def test_the_tools_see_the_same_run_in_either_file(saved):
    typed, plain = loading.load(saved[0]), loading.load(saved[0] / "result.json")
    assert typed.settings == plain.settings
    assert sorted((f.row, f.topic, f.text) for f in (*typed.setup, *typed.findings)) == sorted(
        (f.row, f.topic, f.text) for f in plain.findings
    )
    assert [each.row for each in typed.headlines] == [each.row for each in plain.headlines]
    for name, case in typed.cases.items():
        other = plain.cases[name]
        assert (case.kind, case.labels, case.judged_by) == (
            other.kind,
            other.labels,
            other.judged_by,
        )


def test_the_report_needs_no_other_file_and_refuses_a_later_format(saved, tmp_path):
    file = tmp_path / "mtbench-run.json"
    shutil.copy(saved[0] / file.name, file)
    tool("report", tmp_path, "-o", tmp_path / "report.html")
    assert "9 tables were dropped at" in (tmp_path / "report.html").read_text()
    file.write_text(file.read_text().replace('"format_version": 1,', '"format_version": 2,'))
    assert "later mtbench" in tool("compare", tmp_path, tmp_path, status=2)
