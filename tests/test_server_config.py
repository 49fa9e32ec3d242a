"""--server-config against real servers. tests/unit/server_config_test.cc has the decisions."""

import json
import signal

import pymysql
import pytest

from binary import mtbench, start
from servers import FLAVORS, children_of, program, query, wait_until

SECRET = "hunter2"
TYPED_SECRET = 'hunter4 #"odd\\n'

PRODUCTION = """
[client]
password = {secret}

[mysqld]
user = mysql
port = 3307
bind-address = 0.0.0.0
datadir = {outside}/data
socket = {outside}/mysql.sock
pid-file = {outside}/mysql.pid
tmpdir = {outside}
log-error = {outside}/error.log
log-bin = {outside}/bin
log-bin-index = {outside}/bin.index
relay-log = {outside}/relay
general_log = 1
general_log_file = ../../outside/general.log
slow_query_log
slow_query_log_file = {outside}/slow.log
innodb_log_group_home_dir = {outside}
innodb_data_file_path = ../../outside/ibdata1:12M:autoextend
init_file = {outside}/init.sql
ssl-key = server-key.pem
report-password = {secret}
read_only = ON
default_time_zone = UTC
innodb_page_size = 8k
lower_case_table_names = 1
sql_mode = ANSI_QUOTES
wait_timeout = 600
character_set_server = latin1
table_definition_cache = 1
key-buffer = 3M
no_such_option = 1
secure_file_priv = {outside}
!includedir {folder}/conf.d
"""


@pytest.fixture
def production(disk):
    (disk / "outside/data").mkdir(parents=True)
    persisted = {"Version": 2, "mysql_dynamic_variables": {"max_connections": {"Value": "77"}}}
    (disk / "outside/data/mysqld-auto.cnf").write_text(json.dumps(persisted))
    (disk / "conf.d").mkdir()
    (disk / "conf.d/50-server.cnf").write_text(
        "[server]\ntable_open_cache = 500\n[mariadb]\ntable_open_cache = 600\n"
        "[galera]\nwsrep_on = ON\nwsrep_cluster_address = gcomm://\n"
    )
    file = disk / "my.cnf"
    file.write_text(PRODUCTION.format(secret=SECRET, outside=disk / "outside", folder=disk))
    return file


@pytest.mark.parametrize("flavor", FLAVORS)
def test_the_server_has_the_settings_and_stays_inside(flavor, production, disk):
    sandbox = disk / "sandbox"
    running = start(
        "--mode access --tables 3 --threads 1 --time 1m --rate 10 --server-config",
        production,
        ["--sandbox", sandbox, "--mysqld", program(flavor)],
        ["--server-option", f"report_password={TYPED_SECRET}"],
        "--server-option loose_innodb_password=hunter3",
    )
    commands = set()

    def has_tables():
        commands.update(" ".join(words) for words in children_of(running.process.pid).values())
        return list(sandbox.glob("data/mtbench_0/mt_*")) or running.process.poll()

    wait_until(has_tables)
    settings = dict(query(sandbox / "mysql.sock", "SHOW GLOBAL VARIABLES"))
    assert query(sandbox / "mysql.sock", "SELECT LOAD_FILE('/etc/passwd')") == [(None,)]
    with pytest.raises(pymysql.OperationalError, match="secure-file-priv"):
        query(sandbox / "mysql.sock", f"SELECT 1 INTO OUTFILE '{disk}/outside/one'")
    running.process.send_signal(signal.SIGINT)
    run = running.finish(130)

    expected = {
        "report_password": TYPED_SECRET,
        "max_connections": "77" if flavor == "mysql" else "151",
        "log_bin": "ON",
        "general_log": "ON",
        "skip_networking": "ON",
        "read_only": "OFF",
        "innodb_page_size": "8192",
        "lower_case_table_names": "1",
        "sql_mode": "ANSI_QUOTES",
        "character_set_server": "latin1",
        "table_open_cache": "600" if flavor == "mariadb" else "500",
    }
    assert {name: settings[name] for name in expected} == expected
    assert (settings["key_buffer_size"] == str(3 * 2**20)) == (flavor == "mariadb")
    assert [file.name for file in (disk / "outside").rglob("*")] == ["data", "mysqld-auto.cnf"]
    assert any("--pid-file" in command for command in commands)
    assert "hunter" not in f"{commands}{run}"
    assert (sandbox / "data/binlog.000001").exists()
    assert f"no_such_option (line 35 of {production})" in run.err
    assert "table_definition_cache=1 to 400" in run.err
    assert "has no effect" not in run.err
    assert SECRET not in f"{run}{settings}{(sandbox / 'server.log').read_text()}"


def test_flags_win_over_the_file_in_a_sweep_from_a_config_file(disk):
    (disk / "my.cnf").write_text(
        "[mysqld]\nlog_bin\ninnodb_flush_log_at_trx_commit=0\ninnodb_file_per_table=0\n"
        "innodb_buffer_pool_size=100T\ntable_open_cache=500\n"
    )
    (disk / "run.toml").write_text('server-config = "my.cnf"\n')
    flags = "--mode create --tables 3 --server-option innodb_buffer_pool_size=64M --config"
    run = mtbench(flags, disk / "run.toml")
    assert "layout:system" in run.row["name"]
    assert run.context["durability"] == "server-config"
    assert (run.context["innodb_flush_log_at_trx_commit"], run.context["log_bin"]) == ("0", "ON")

    run = mtbench(flags, disk / "run.toml", "--durability full,relaxed")
    assert "full: innodb_flush_log_at_trx_commit=1" in run.out
    assert "relaxed: innodb_flush_log_at_trx_commit=2" in run.out
    assert run.context["table_open_cache"] == "500"


def test_what_is_refused_starts_no_server(disk):
    file = disk / "my.cnf"
    file.write_text("[mysqld]\nport=3307\nlog_bin=/var/log/bin\ninnodb_buffer_pool_size=100T\n")
    flags = ["--mode", "create", "--server-config", file]
    refusal = mtbench(flags, "--sandbox", disk / "sandbox", status=3).err
    assert "--server-option innodb_buffer_pool_size=" in refusal
    assert "--force" in refusal
    assert not (disk / "sandbox").exists()

    listed = mtbench(flags, "--dry-run").err
    for part in ["would be refused", "moved inside: log_bin", "left out (network): port"]:
        assert part in listed
    assert "would be refused" not in mtbench(flags, "--dry-run --force").err
    assert "is for a sandbox" in mtbench(flags, "--socket", disk / "none", status=2).err
