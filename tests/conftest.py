import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from binary import CONNECTORS
from servers import FLAVORS, ROOT, Server, skip_loudly


def pytest_configure(config):
    """One folder for all workers, for the data that servers.program copies."""
    if not hasattr(config, "workerinput"):
        folder = os.environ["MTBENCH_TESTS_FOLDER"] = tempfile.mkdtemp(dir="/var/tmp")
        Path(folder).chmod(0o755)
        config.add_cleanup(lambda: shutil.rmtree(folder))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        parameters = item.callspec.params.values() if hasattr(item, "callspec") else []
        if "mysql" in [*item.fixturenames, *parameters]:
            item.add_marker("mysql")


@pytest.fixture(autouse=True)
def _sanitized_binary(request, monkeypatch):
    """tools/test names the build with sanitizers."""
    build = os.environ.get("MTBENCH_SANITIZED")
    marks = {mark.name for mark in request.node.iter_markers()}
    if build and "sanitized" in marks and not marks & {"mysql", "timing"}:
        monkeypatch.setitem(CONNECTORS, "mariadb", ROOT / build / "mtbench")


@pytest.fixture(scope="session")
def running_mariadb():
    with Server("mariadb", "--performance-schema=ON", "--skip-ssl") as server:
        yield server


@pytest.fixture(scope="session")
def running_mysql():
    with Server("mysql") as server:
        yield server


@pytest.fixture
def mariadb(running_mariadb):
    running_mariadb.reset()
    return running_mariadb


@pytest.fixture
def mysql(running_mysql):
    running_mysql.reset()
    return running_mysql


@pytest.fixture(params=FLAVORS)
def server(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def disk():
    """A folder with a short path, on a real disk, that any user may write to."""
    folder = Path(tempfile.mkdtemp(dir="/var/tmp"))
    folder.chmod(0o777)
    yield folder
    shutil.rmtree(folder)


@pytest.fixture
def small_disk(disk):
    """Gives a function that mounts a file system with the given options of tmpfs."""

    def mount(options):
        done = subprocess.run(
            ["mount", "-t", "tmpfs", "-o", options, "tmpfs", disk], capture_output=True, text=True
        )
        if done.returncode != 0:
            skip_loudly(f"no permission to mount: {done.stderr}")
        return disk

    yield mount
    if os.path.ismount(disk):
        subprocess.run(["umount", "--lazy", disk], check=True)


def _require_permission(tool):
    check = subprocess.run([ROOT / "tools" / tool, "--check"], capture_output=True, text=True)
    if check.returncode == 3 and "no permission" in check.stderr:
        skip_loudly(f"tools/{tool}: {check.stderr}")
    assert check.returncode == 0, check.stderr


@pytest.fixture(scope="session")
def perf_permitted():
    _require_permission("flamegraph")


@pytest.fixture(scope="session")
def ebpf_permitted():
    _require_permission("contention")
