"""Machines for MPI ranks, as namespaces on a network that reaches nothing else."""

import subprocess
from contextlib import suppress
from pathlib import Path

from servers import children_of, skip_loudly, wait_until

MPIRUN = ["mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
MPIRUN += ["-x", "ASAN_OPTIONS=detect_leaks=0"]  # Open MPI has leaks.


def local_ranks(count):
    """A wrapper for so many ranks on this machine."""
    return [*MPIRUN, "-n", count]


class Namespaces:
    def __init__(self, *kinds):
        self._kinds = kinds
        self._holder = subprocess.Popen(
            ["unshare", *kinds, "--kill-child", "sleep", "infinity"],
            stderr=subprocess.PIPE,
            text=True,
        )
        wait_until(lambda: self._holder.poll() is not None or self._sleeper())
        if self._holder.poll() is not None:
            skip_loudly(f"no permission for namespaces: {self._holder.stderr.read()}")
        self.pid = self._sleeper()
        self.wrapper = ["nsenter", f"--target={self.pid}", "--all", "--no-fork"]
        self.run("ip link set lo up")

    def _sleeper(self):
        found = children_of(self._holder.pid).items()
        return next((pid for pid, command in found if command[0] == "sleep"), None)

    def run(self, script):
        subprocess.run([*self.wrapper, "sh", "-ec", script], check=True)

    def close(self):
        self._holder.kill()
        self._holder.communicate()


class Hosts:
    """A switch, where the server and mpirun are, and three hosts. Each has its own address, name
    and clock, and only the first sees what is in `private`."""

    ADDRESS = "10.77.0.1"

    def __init__(self, folder):
        self.private = folder / "private"
        self.private.mkdir()
        self.switch = Namespaces("--net")
        self.switch.run(f"ip link add lan up type bridge; ip address add {self.ADDRESS}/24 dev lan")
        self.hosts = [self._add_host(number) for number in range(3)]
        self._agent = folder / "rsh"
        cases = (f"10.77.0.1{i}) pid={host.pid} ;;" for i, host in enumerate(self.hosts))
        self._agent.write_text(
            f'#!/bin/sh\ncase $1 in {" ".join(cases)} esac\nshift\n'
            'exec nsenter --target="$pid" --all --no-fork sh -c "$*"\n'
        )
        self._agent.chmod(0o755)

    def _add_host(self, number):
        host = Namespaces("--net", "--uts", "--mount", "--time", f"--monotonic={1000 * number}")
        self.switch.run(
            f"ip link add to{number} type veth peer name eth0 netns {host.pid}; "
            f"ip link set to{number} master lan up"
        )
        host.run(
            f"hostname loader{number}; ip address add 10.77.0.1{number}/24 dev eth0; "
            "ip link set eth0 up"
        )
        if number > 0:
            host.run(f"mount -t tmpfs tmpfs {self.private}")
        return host

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for each in [*self.hosts, self.switch]:
            each.close()

    def ranks(self, count=3):
        """A wrapper for one rank on each of so many hosts."""
        addresses = ",".join(f"10.77.0.1{number}" for number in range(count))
        launch = ["--mca", "plm_rsh_agent", self._agent, "--mca", "plm_rsh_no_tree_spawn", "1"]
        return [*self.switch.wrapper, *MPIRUN, *launch, "--host", addresses, "-n", count]

    def rank_on(self, number):
        """The process id of the rank that is on that host, or None."""
        network = Path(f"/proc/{self.hosts[number].pid}/ns/net").readlink()
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                is_rank = (process / "comm").read_text() == "mtbench\n"
                if is_rank and (process / "ns/net").readlink() == network:
                    return int(process.name)
        return None
