"""tools/syncs, run on a program whose syncs are known."""

from __future__ import annotations

import json
import subprocess
import sys
from pathlib import Path

import pytest

from capture_harness import TOOLS, Dialogue, stand_in

pytestmark = pytest.mark.usefixtures("ebpf_permitted")

# Syncs each file that it is told to. It takes "client" for a request that comes by TLS.
SERVER = """
import os, socket, sys
print("ready", flush=True)
for name in map(str.strip, sys.stdin):
    if name == "client":
        ours, theirs = socket.socketpair()
        theirs.send(b"x")
        os.read(ours.fileno(), 1)
    else:
        os.fsync(os.open(name, os.O_RDONLY if name == "." else os.O_CREAT))
    print("done", flush=True)
"""

# Gives the installed bpftrace the faults of Ubuntu's 0.14 and the -p of 0.24.
OLD_AND_NEW = """
[[ ! $* =~ (BEGIN|END)\\ *\\{ ]] || { echo 'Could not resolve symbol: BEGIN_trigger' >&2; exit 1; }
[[ ! $* =~ \\ -p\\ ([0-9]+) ]] || set -- "${@//args->who/pid == ${BASH_REMATCH[1]} '&&' args->who}"
exec "$REAL" "$@"
"""


def test_the_syncs_of_the_window_are_counted_whatever_the_bpftrace(tmp_path: Path) -> None:
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", SERVER], cwd=tmp_path, **pipes) as target:
        server = Dialogue(target)
        argv = [sys.executable, TOOLS / "syncs", "--pid", str(target.pid), "--controlled"]
        env = stand_in(tmp_path, "bpftrace", OLD_AND_NEW)
        with subprocess.Popen(argv, env=env, **pipes) as process:
            tool = Dialogue(process)
            server.say("before.ibd")
            assert tool.say("start") == "started"
            for request in ("background.ibd", "ib_logfile0", "client", "t.frm", "."):
                server.say(request)
            assert tool.say("stop") == "stopped"
            server.say("after.ibd")
            counts = json.loads(process.communicate(timeout=30)[0])

    assert counts["by_kind"] == {"tablespace": 1, "redo": 1, "definition": 1, "directory": 1}
    assert (counts["total"], counts["awaited"]) == (4, 3)
