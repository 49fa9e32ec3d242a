import signal
import subprocess

import pytest

from binary import mtbench, on
from servers import FLAVORS, ROOT, program


@pytest.mark.usefixtures("ebpf_permitted")
@pytest.mark.parametrize(
    ("flavor", "layout"), [("mariadb", "file"), ("mysql", "file"), ("mysql", "general")]
)
def test_traced_syncs_agree_with_strace(request, flavor, layout, tmp_path):
    server = request.getfixturevalue(flavor)
    watch = [
        "strace",
        "-f",
        "-ttt",
        "-s",
        "30",
        "-e",
        "trace=fsync,fdatasync,recvfrom",
        "-o",
        tmp_path / "trace",
    ]
    with subprocess.Popen(
        [*watch, "-p", str(server.process.pid)], stderr=subprocess.PIPE
    ) as strace:
        assert b"attached" in strace.stderr.readline()
        row = on(server, f"--mode fsync --tables 60 --layout {layout}").row
        strace.send_signal(signal.SIGINT)
    # From the first CREATE TABLE to the reading of the counters that follows the last.
    timed = (
        (tmp_path / "trace")
        .read_text()
        .partition("CREATE TABLE mtbench_0")[2]
        .partition("SHOW GLOBAL STATUS")[0]
    )
    assert row["syncs_per_op"] == pytest.approx(timed.count("sync(") / 60, rel=0.1)
    assert row["redo_syncs_per_op"] >= 1
    assert row.get("other_syncs_per_op", 0) < 0.1
    assert server.schemas() == set()


@pytest.mark.parametrize("flavor", FLAVORS)
def test_slow_syncs_turn_the_verdict(flavor):
    slow = {"LD_PRELOAD": str(ROOT / "build/tests/libslow_syncs.so")}
    row = mtbench("--mode fsync --tables 20 --mysqld", program(flavor), env=slow).phase("create")
    assert row["sync_bound"] == 1
    assert row["sync_latency_us"] > 5000
    assert row["predicted_per_second"] < 200


def test_without_syncs_it_is_not_sync_bound():
    assert mtbench("--mode fsync --tables 40 --durability off").row["sync_bound"] == 0
