#include <gtest/gtest.h>

#include "cli/server_config.h"

namespace mtbench {
namespace {

constexpr const char* kMariaDbVersion = "10.11.6-MariaDB";
constexpr const char* kMySqlVersion = "8.4.2";

constexpr std::string_view kServerHelp = R"(
The following groups are read: mysqld server mariadb-10.11
--no-defaults       Don't read default options from any option file.
  --default-time-zone=name
  --explicit-defaults-for-timestamp
                      (Defaults to on; use
                      --only-in-a-description to disable.)
  --init-file=name    Read SQL commands from this file at startup
  --innodb-data-file-path=name
  --innodb-file-per-table
  --innodb-page-size[=#]
  --key-buffer-size=# The size of the buffer
  --key-cache-block-size=#
  --log-bin[=name]    Log update queries in binary format
  --log-bin-index=name
  --novel-journal=name
  --novel-password=name
  --novel-port=#
  --novel-spool-dir=name
  --performance-schema-instrument[=name]
  -P, --port=#        Port number
  --skip-grant-tables Start without grant tables
  --skip-name-resolve Don't resolve hostnames
  --slave-parallel-threads=#
  --slave-skip-errors=name
  --slow-query-log-file=name
  --super-read-only
  --wsrep-on
)";

ServerConfig ConfigOf(const std::string& text, const char* version = kMariaDbVersion) {
  OptionFiles files(OptionFiles::Reader::kServer);
  files.Parse("[mysqld]\n" + text, "my.cnf");
  return {files, ServerVocabulary(Dialect(version), kServerHelp)};
}

TEST(ServerConfig, TakesTheGroupsOfItsServerInOrder) {
  const ServerConfig config = ConfigOf(
      "key_buffer_size=1\n[client]\nkey_buffer_size=2\n[MariaDB-10.11]\nkey_buffer_size=3\n"
      "[mariadb-10.6]\nkey_buffer_size=4");
  EXPECT_EQ(config.options(), (ServerOptions{"key_buffer_size=1", "key_buffer_size=3"}));
  EXPECT_TRUE(Contains(config.Describe(), "does not read: [client], [mariadb-10.6]"));
  EXPECT_THROW(ConfigOf("[client]\nport=1"), UsageError);
}

TEST(ServerConfig, PassesOnWhatStaysInside) {
  const ServerOptions harmless = {"skip_name_resolve",
                                  "skip_innodb_file_per_table",
                                  "skip_log_bin",
                                  "explicit_defaults_for_timestamp",
                                  "default_time_zone=+02:00",
                                  "performance_schema_instrument=wait/%=ON",
                                  "novel_journal=fast"};
  EXPECT_EQ(ConfigOf(Join(harmless.Texts(), "\n")).options(), harmless);
}

TEST(ServerConfig, ListsAllThatCouldLeadOutsideAndShowsNoValue) {
  for (const std::string line :
       {"port=3307", "init_file=x.sql", "innodb_data_file_path=ibdata1:1G", "wsrep_on=ON",
        "super_read_only=ON", "slow_query_log_file=slow.log", "default_time_zone=UTC",
        "novel_port=9999", "novel_spool_dir=queue", "novel_journal=/srv/j", "novel_journal=../j",
        "novel_journal=..", "novel_journal=~dba", "novel_password=hunter2",
        "skip_grant_tables=ON"}) {
    const ServerConfig config = ConfigOf(line);
    const Strings parts = Split(line, '=');
    EXPECT_EQ(config.options(), ServerOptions()) << line;
    EXPECT_TRUE(config.Describe().ends_with(parts[0])) << line;
    EXPECT_FALSE(Contains(config.Describe(), parts[1])) << line;
  }
}

TEST(ServerConfig, OfReplicationOnlyTheApplierThreadsStay) {
  const ServerConfig config = ConfigOf("slave-parallel-threads=8\nslave-skip-errors=all");
  EXPECT_EQ(config.options(), ServerOptions{"slave_parallel_threads=8"});
  EXPECT_EQ(config.lines().size(), 2);
}

TEST(ServerConfig, PersistedSettingsComeLastAndAreConfinedToo) {
  OptionFiles files(OptionFiles::Reader::kServer);
  files.Parse("[mysqld]\nkey_buffer_size=1", "my.cnf");
  const ServerVocabulary vocabulary(Dialect(kMySqlVersion), kServerHelp);
  for (const char* json :
       {R"({"Version": 1, "mysql_server": {"key_buffer_size": {"Value": "2", "Metadata": {}},
            "mysql_server_static_options": {"port": {"Value": "3307"}}}})",
        R"({"Version": 2, "mysql_dynamic_variables": {"key_buffer_size": {"Value": "2"}},
            "mysql_static_variables": {"port": {"Value": "3307"}}})"}) {
    const ServerConfig config(files, vocabulary, ParsePersistedSettings(json, "mysqld-auto.cnf"));
    EXPECT_EQ(config.options(), (ServerOptions{"key_buffer_size=1", "key_buffer_size=2"}));
    EXPECT_TRUE(config.Describe().ends_with("(network): port"));
  }
  EXPECT_THROW(ParsePersistedSettings(R"({"Version": 2, "mysql_)", "cut.cnf"), UsageError);
}

TEST(ServerConfig, TheBinaryLogStaysOn) {
  for (const char* line :
       {"log-bin=/var/log/mysql/bin", "log_bin", "loose-log-bin=../b", "log_bin=0"})
    EXPECT_EQ(ConfigOf(line).options(), ServerOptions{"log_bin=binlog"}) << line;
}

TEST(ServerConfig, AbbreviationsAreJudgedByTheirFullNames) {
  EXPECT_EQ(ConfigOf("key-buffer=8M\ninit-f=x\nskip-gr\nkey=1").options(),
            ServerOptions{"key_buffer_size=8M"});
  EXPECT_EQ(ConfigOf("key-buffer=8M", kMySqlVersion).options(), ServerOptions());
}

TEST(ServerConfig, NamesTheLineOfWhatItCannotUse) {
  EXPECT_TRUE(ConfigOf("only-in-a-description=1\npassword hunter2")
                  .Describe()
                  .ends_with("only-in-a-description (line 2 of my.cnf), line 3 of my.cnf"));
  for (const char* line : {"key_buffer_size", "innodb_page_size=5k", "!inclde other.cnf"})
    EXPECT_THROW(ConfigOf(line), UsageError) << line;
  EXPECT_EQ(ConfigOf("innodb-page-size=8K").page_size(), 8192);
}

TEST(ServerConfig, ALevelThatIsGivenWinsAndAnOptionOverThat) {
  const Dialect dialect(kMariaDbVersion);
  SandboxSettings sandbox{
      .config_options = {"innodb_flush_log_at_trx_commit=0", "sync_binlog=1", "log_bin=binlog"},
      .config_decides_durability = true};
  EXPECT_EQ(ConfigOptionsInForce(sandbox, dialect), sandbox.config_options);
  sandbox.config_decides_durability = false;
  EXPECT_EQ(ConfigOptionsInForce(sandbox, dialect),
            (ServerOptions{"sync_binlog=1", "log_bin=binlog"}));
  EXPECT_TRUE(HasBinaryLog(sandbox, dialect));
  sandbox.durability = Durability::kRelaxed;
  EXPECT_EQ(ConfigOptionsInForce(sandbox, dialect), ServerOptions());
  EXPECT_FALSE(HasBinaryLog(sandbox, dialect));
  sandbox.options = {"log_bin"};
  EXPECT_TRUE(HasBinaryLog(sandbox, dialect));
}

TEST(ServerConfig, TheRedoLogCountsAllItsFiles) {
  const SandboxSettings sandbox{.config_options = {"innodb_log_file_size=2G"}};
  EXPECT_EQ(RedoBytes(sandbox, Dialect(kMariaDbVersion)), 2 * kGiB);
  EXPECT_EQ(RedoBytes(sandbox, Dialect(kMySqlVersion)), 4 * kGiB);
}

TEST(ServerConfig, SizesForALargerMachineNameTheirOverrides) {
  const Dialect dialect(kMySqlVersion);
  const Capacity capacity{.memory = 12 * kGiB, .disk = 20 * kGiB};
  SandboxSettings sandbox{
      .config_options = {"innodb_buffer_pool_size=1T", "innodb_redo_log_capacity=32G"}};
  const Strings texts = ExplainOversize(sandbox, dialect, capacity);
  ASSERT_EQ(texts.size(), 2);
  EXPECT_TRUE(texts[0].ends_with("--server-option innodb_buffer_pool_size=4G"));
  EXPECT_TRUE(Contains(texts[1], "--server-option innodb_redo_log_capacity="));
  sandbox.options = {"innodb_buffer_pool_size=4G", "innodb_redo_log_capacity=1G"};
  EXPECT_TRUE(ExplainOversize(sandbox, dialect, capacity).empty());
}

}  // namespace
}  // namespace mtbench
