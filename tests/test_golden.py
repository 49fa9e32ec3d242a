"""What is released: the exit statuses, row names and JSON keys of every mode, and the flags.

Keys and flags may be added; all else must stay as tests/golden/ has it. MTBENCH_RECORD_GOLDEN=1
records a scenario that is new.
"""

import json
import os
import re
from collections import defaultdict

import pytest

from binary import mtbench, on
from servers import ROOT, program

SMALL = "--tables 3 --tables-per-schema 2 --threads 1"
SHORT = "--time 20ms --warmup 0"
BANK = "--tenant {tenants}/bank.sql"
UNSYNCED = "--tables 3 --durability off --server-option innodb_log_file_size=16M"

# Each is a list of commands, run in order on one server.
ON_A_SERVER = {
    "create": [
        f"--mode create {SMALL}",
        "--mode create --tables 5 --threads 1 --reconnect",
        "--mode create --shape wide",
        "--mode lifecycle",
        "--mode drop --tables 2",
        "--mode drop --threads 1",
        "--mode drop",
    ],
    "layouts": [
        f"--mode create,drop {SMALL} --layout system --allow-set-global --drop-by schema",
        f"--mode create,drop {SMALL} --layout general",
        f"--mode create,drop {SMALL} --engine MyISAM",
    ],
    "shapes": ["--mode lifecycle --tables 1 --threads 1 --shape sbtest,int,int-pk,wide,fk,trigger"],
    "access": [
        f"--mode access {SMALL} {SHORT} --active 2 --placement packed --distribution uniform,zipf",
        f"--mode access --threads 1 {SHORT} --op insert",
        "--mode access --active 4",
        "--mode cache --time 20ms",
        "--mode ping --threads 1,2 --time 200ms --warmup 0 --rate 200 --benchmark_repetitions=2",
        f"--mode ping {SHORT} --batch 2",
    ],
    "metadata": ["--mode metadata --tables 2,4 --time 1ms"],
    "alter": [
        f"--mode alter {SMALL} --alter add-column,add-index --tenant-rows 1 --project-to 300",
        "--mode alter --threads 1 --alter-sql FORCE --bystander",
    ],
    "growth": [
        "--mode growth --rows 2 --threads 1 --pattern append,random,prefixed",
        "--mode growth --rows 2 --threads 1",
        "--mode recovery",
    ],
    "fsync": [f"--mode fsync {SMALL}"],
    "tenants": [
        f"--mode create {BANK} --tenants 2 --tenant-rows 20",
        f"--mode traffic {SHORT} --rate 5k --workload {{tenants}}/bank-workload.sql",
        f"--mode traffic {SHORT} --rate 100 --meanwhile signup,migrate,scrape",
        "--mode reset --time 1ms",
        "--mode tune",
        "--mode drop",
    ],
}
IN_A_SANDBOX = {
    "recovery": ["--mode recovery --tables 3 --durability relaxed"],
    "fsync": ["--mode fsync --tables 3"],
    "sweep": [
        f"--mode access --tables 3 {SHORT} --durability off --vary-option max_connections=30,40"
    ],
    "backup": [f"--mode backup {UNSYNCED} --no-mydumper"],
    "upgrade": [f"--mode upgrade {UNSYNCED} --upgrade-to {{mariadb}}"],
    "searches": [f"--mode tune,capacity {UNSYNCED} {SHORT} --goal-p99 1s"],
    "replica": [f"--mode create {UNSYNCED} --replica"],
    "paired": [f"--mode ping --durability off {SHORT} --paired --threads 1,2"],
    "mistakes": [
        "--mode crate",
        "--mode ping --tables 3",
        "--mode recovery --durability off",
        "--mode ping --server-option no_such_option=1",
        "--mode ping --no-defaults --socket /no/such/socket",
    ],
}

# These depend on the machine, its load, or the version of a server or library.
NOT_ALWAYS_THERE = re.compile(
    r"machine_busy|client_limited|server_cpu_us_per_op|\w*bytes_per_table|\w+_syncs_per_op"
    r"|sync_limit_per_second|predicted_per_second|warning N|library_\w+|json_schema_version"
    r"|innodb_change_buffering|aslr_enabled|gain_(low|high)|\w*bytes_per_tenant|errors_\d+"
    r"|(server_cpu|syncs)_ratio\w*"
)


def filled(command):
    return command.format(tenants=ROOT / "tests/tenants", mariadb=program("mariadb"))


def steady_name(row):
    """Without the server's version, and without the steps that a search happened to take."""
    return re.sub(
        r"(upgrade-to:MariaDB).*?/|/(?:probe|confirm)/(.*)step:.*?/", r"\1/\2", row["name"]
    )


def steady_keys(mapping):
    keys = {re.sub(r" \d+$", " N", key) for key in mapping}
    return {key for key in keys if not NOT_ALWAYS_THERE.fullmatch(key)}


class Record:
    """Of one scenario."""

    def __init__(self):
        self.commands = {}
        self.keys = defaultdict(set)

    def add(self, command, run):
        rows = run.document["benchmarks"] if run.document else []
        self.commands[command] = {
            "status": run.status,
            "rows": list(dict.fromkeys(map(steady_name, rows))),
        }
        for row in rows:
            self.keys[row["name"].split("/")[0]] |= steady_keys(row)
            self.keys["context"] |= steady_keys(run.context)

    def check(self, name):
        keys = {kind: ", ".join(sorted(names)) for kind, names in self.keys.items()}
        frozen = golden(name, {"commands": self.commands, "keys": keys})
        assert self.commands == frozen["commands"]
        for kind, names in frozen["keys"].items():
            assert set(names.split(", ")) <= self.keys[kind]


def golden(name, found):
    file = ROOT / "tests/golden" / f"{name}.json"
    if os.environ.get("MTBENCH_RECORD_GOLDEN") and not file.exists():
        file.write_text(json.dumps(found, indent=1) + "\n")
    return json.loads(file.read_text())


@pytest.mark.parametrize("scenario", ON_A_SERVER)
def test_on_a_server(server, scenario):
    record = Record()
    for command in ON_A_SERVER[scenario]:
        if command.startswith("--mode cache"):
            # The short run of inserts before it may have missed this table.
            server.sql("INSERT IGNORE INTO mtbench_1.mt_2 (id) VALUES (1)")
        record.add(command, on(server, filled(command), status=None))
    record.check(f"{server.flavor}-{scenario}")


@pytest.mark.parametrize("scenario", IN_A_SANDBOX)
def test_in_a_sandbox(scenario):
    record = Record()
    for command in IN_A_SANDBOX[scenario]:
        record.add(command, mtbench(filled(command), status=None))
    record.check(f"sandbox-{scenario}")


def test_flags_and_modes():
    modes = re.findall(r"(?m)^  ([a-z]+)  ", mtbench("--help").out)
    of_all = mtbench("--help --mode", ",".join(modes)).out
    terms = [*modes, *re.findall(r"(?m)^  ((?:-., )?--[\w-]+)", of_all)]
    assert set(golden("help", terms)) <= set(terms)
