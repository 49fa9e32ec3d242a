"""Servers that lack or add something, as managed and clustered ones do. A proxy makes them so."""

import re

import pytest

from binary import on
from proxy import Proxy, error_packet
from servers import ROOT

BANK = ["--tenant", ROOT / "tests/tenants/bank.sql"]
BANK += ["--workload", ROOT / "tests/tenants/bank-workload.sql"]
FROM_COUNTERS = re.compile(
    r"cache_.*_per_op|definition_loads|dictionary_reads|page_reads|syncs|rows_examined_per_op"
    r"|reprepares|steady|open_tables"
)


def without_counters(sql):
    if "UUID_SHORT" in sql.upper():
        return error_packet(1305)
    if re.match(r"SHOW (GLOBAL|SESSION) STATUS", sql):
        return "SHOW STATUS LIKE 'none'"
    return None


def with_setting(name, value, replace=lambda sql: None):
    listing = (
        "SELECT variable_name, variable_value FROM information_schema.global_variables "
        f"UNION SELECT '{name}', '{value}'"
    )
    return lambda sql: listing if sql == "SHOW GLOBAL VARIABLES" else replace(sql)


@pytest.mark.parametrize(
    "flags",
    [
        ["--mode create,access,drop --tables 5 --time 50ms"],
        ["--mode traffic --tenants 2 --time 50ms --prepared", BANK],
        ["--mode capacity --tenants 2 --tenant-rate 500 --time 50ms --capacity-budget 3s", BANK],
    ],
    ids=["tables", "traffic", "capacity"],
)
def test_a_counter_that_a_server_lacks_gives_no_figure(mariadb, flags):
    with Proxy(mariadb, without_counters) as proxy:
        run = on(proxy, *flags)
    assert run.rows[0]["iterations"] > 0
    assert [key for row in run.rows for key in row if FROM_COUNTERS.search(key)] == []
    assert "steady state" not in run.out


def test_aurora_has_unknown_syncs_and_replicas_of_its_own(mariadb):
    def instances(sql):
        return "SELECT 3" if "replica_host_status" in sql else None

    with Proxy(mariadb, with_setting("aurora_version", "3.08.0", instances)) as proxy:
        assert "2 Aurora Replica(s)" in on(proxy, "--mode create --tables 5", status=3).err
        assert "syncs_per_op" not in on(proxy, "--mode create --tables 5 --force").row


def test_a_strict_cluster_needs_a_primary_key(mariadb):
    flags = "--mode create --tables 5 --shape int"
    with Proxy(mariadb, with_setting("pxc_strict_mode", "ENFORCING")) as proxy:
        assert "pxc_strict_mode" in on(proxy, flags, status=3).err
    with Proxy(mariadb, with_setting("pxc_strict_mode", "DISABLED")) as proxy:
        on(proxy, flags)
