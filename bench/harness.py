"""What the scripts of this folder share."""

from __future__ import annotations

import os
import shlex
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median

ROOT = Path(__file__).resolve().parents[1]
MTBENCH = str(ROOT / "build/mtbench")
SHOP = ROOT / "bench/tenants/shop.sql"
SHOP_WORKLOAD = ROOT / "bench/tenants/shop-workload.sql"
PING = ["--mode", "ping", "--threads", "1", "--quiet"]


def output_of(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"{shlex.join(map(str, command))} failed:\n{done.stderr}")
    return done.stdout


def timed(*command: str | Path) -> tuple[float, float]:
    """Gives its seconds, and its peak memory in MiB."""
    began = time.monotonic()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"{command[0]} failed")
    return time.monotonic() - began, usage.ru_maxrss / 1024


def login(socket: Path) -> list[str]:
    return ["--no-defaults", "-S", str(socket), "-uroot"]


@dataclass
class Tools:
    """The client programs of a running server."""

    socket: Path
    mysqld: Path | None = None  # If it is not the installed one.

    def command(self, name: str, *arguments: str) -> list[str]:
        program = self.mysqld.with_name(name) if self.mysqld else name
        return [str(program), *login(self.socket), "--default-character-set=utf8mb4", *arguments]

    def sql(self, statements: str) -> str:
        return output_of(*self.command("mysql", "--skip-column-names", "--execute", statements))

    def pid(self) -> int:
        file = self.socket.with_name("data") / self.sql("SELECT @@pid_file").strip()
        return int(file.read_text())

    def dump(self, file: Path, *arguments: str) -> None:
        output_of(*self.command("mysqldump", f"--result-file={file}", *arguments))


@contextmanager
def held_server(sandbox: Path, *flags: str) -> Iterator[Path]:
    """The server of a kept sandbox, which an idle mtbench keeps up. Gives its socket."""
    socket = sandbox / "mysql.sock"
    idle = [MTBENCH, "--sandbox", str(sandbox), *PING, "--rate", "0.01", "--time", "24h", *flags]
    probe = [MTBENCH, *login(socket), *PING, "--time", "1ms", "--warmup", "0"]
    with subprocess.Popen(
        idle, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as keeper:
        try:
            while subprocess.run(probe, capture_output=True).returncode != 0:
                if keeper.poll() is not None:
                    sys.exit(f"The server did not start:\n{keeper.communicate()[1]}")
                time.sleep(0.2)
            yield socket
        finally:
            keeper.terminate()


def spread(values: list[float], digits: int = 1) -> str:
    return f"{median(values):.{digits}f} ({min(values):.{digits}f} to {max(values):.{digits}f})"
