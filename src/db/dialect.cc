#include "mtbench/db/dialect.h"

#include "mtbench/sql/statement.h"

namespace mtbench {

bool IsSetInEverySession(std::string_view setting) {
  const std::string assignment = fmt::format(" {}=", setting);
  return setting == "sql_mode" || Contains(kSessionSetup, assignment) ||
         Contains(kPrivilegedSessionSetup, assignment);
}

Dialect::Dialect(std::string_view version_text) {
  std::string_view text = version_text;
  // `mysqld --version` starts with the program's path, which may hold any word or number.
  if (const size_t at = text.rfind(" Ver "); at != std::string_view::npos)
    text.remove_prefix(at + 5);
  flavor_ = Contains(ToLower(text), "mariadb") ? Flavor::kMariaDb : Flavor::kMySql;
  constexpr std::string_view kReplicationPrefix = "5.5.5-";
  if (is_mariadb() && text.starts_with(kReplicationPrefix))
    text.remove_prefix(kReplicationPrefix.size());

  const Strings parts = Split(text.substr(0, text.find_first_not_of("0123456789.")), '.');
  const auto part = [&](size_t i) {
    const auto number = i < parts.size() ? ParseNumber<int>(parts[i]) : std::nullopt;
    if (!number) throw Refusal("'{}' is not a MySQL or MariaDB version", Trim(version_text));
    return *number;
  };
  // Aurora says 8.0.mysql_aurora.3.
  version_ = {part(0), part(1), parts.size() > 2 && !parts[2].empty() ? part(2) : 0};
  if (version_ < (is_mariadb() ? Version{10, 3, 0} : Version{5, 7, 0}))
    throw Refusal("{} is too old; use MySQL 5.7 or MariaDB 10.3, or later", Name());
}

std::string Dialect::Name() const { return fmt::format("{}.{}", Series(), version_.patch); }

std::string Dialect::Series() const {
  return fmt::format("{} {}.{}", is_mariadb() ? "MariaDB" : "MySQL", version_.series_major,
                     version_.series_minor);
}

bool Dialect::crashes_at_start_with_many_tables() const {
  // MySQL bugs 115517 and 115569.
  return !is_mariadb() && (version_ == Version{8, 0, 38} || version_ == Version{8, 4, 1} ||
                           version_ == Version{9, 0, 0});
}

bool Dialect::RunsComment(int version, bool mariadb_only) const {
  // MariaDB parted from MySQL before 5.7, and its own numbers go on at 10.0.
  const bool mysql_only = !mariadb_only && version >= 50700 && version < 100000;
  if (is_mariadb() ? mysql_only : mariadb_only) return false;
  return Version{version / 10000, version / 100 % 100, version % 100} <= version_;
}

std::string_view Dialect::DropTablespaceSuffix() const {
  return has_data_dictionary() ? "" : " ENGINE=InnoDB";
}

std::string_view Dialect::CountCpusSql() const {
  if (is_mariadb())
    return "SELECT global_value FROM information_schema.system_variables WHERE "
           "variable_name='THREAD_POOL_SIZE' AND global_value_origin='AUTO'";
  return "SELECT SUBSTRING_INDEX(vcpu_ids, '-', -1) + 1 FROM information_schema.resource_groups "
         "WHERE resource_group_name='USR_default'";
}

std::string_view Dialect::ListChangedSettingsSql() const {
  return is_mariadb() ? "SELECT variable_name FROM information_schema.system_variables WHERE "
                        "global_value_origin NOT IN ('COMPILE-TIME', 'AUTO')"
                      : "SELECT variable_name FROM performance_schema.variables_info WHERE "
                        "variable_source <> 'COMPILED'";
}

std::string Dialect::ListTablespacesSql() const {
  return fmt::format("SELECT name FROM information_schema.{} WHERE space_type='General'",
                     has_data_dictionary() ? "innodb_tablespaces" : "innodb_sys_tablespaces");
}

uint64_t Dialect::DescriptorsFor(uint64_t cache, uint64_t connections) const {
  return 2 * cache + connections + (is_mariadb() ? 40 : 10);
}

bool Dialect::LooksShrunk(uint64_t cache, uint64_t descriptors, uint64_t connections) const {
  // MySQL asks for exactly what its cache needs, so being at the limit proves nothing. A size that
  // no person would choose does.
  constexpr uint64_t kLeast = 400;
  const bool chosen = (cache % 100 == 0 || cache % 64 == 0) && cache != kLeast;
  return !chosen && descriptors != 0 && DescriptorsFor(cache, connections) + 20 >= descriptors;
}

std::string Dialect::RedoSizeOption(uint64_t bytes) const {
  if (IsMySqlFrom({8, 0, 30})) return fmt::format("innodb_redo_log_capacity={}", bytes);
  return fmt::format("innodb_log_file_size={}", bytes / redo_files());
}

Strings Dialect::CheapRedoOptions() const {
  if (is_mariadb()) return {"loose_innodb_log_file_buffering=1"};
  if (IsMySqlFrom({8, 0, 22})) return {"innodb_log_writer_threads=0"};
  return {};
}

Strings Dialect::SyncCounters() const {
  if (is_mariadb()) return {"Innodb_data_fsyncs", "Syncs"};
  return {"Innodb_data_fsyncs"};
}

// The part of Dialect that knows upgrades, a server's tools, and replication.

std::optional<std::string> Dialect::ObstacleToUpgrade(const Dialect& newer) const {
  if (flavor_ != newer.flavor_)
    return "they are of two vendors, and the path between those is a dump and a restore";
  if (newer.version_ < version_)
    return "that is a downgrade, whose path is a dump and a restore; or swap the two programs";
  if (is_mariadb()) return std::nullopt;  // It may skip any series.

  constexpr std::array kLongTermSeries = {Version{8, 0}, Version{8, 4}, Version{9, 7}};
  const Version target{newer.version_.series_major, newer.version_.series_minor};
  Strings path = {Series()};
  for (const Version& stop : kLongTermSeries) {
    if (version_ < stop && stop < target)
      path.push_back(fmt::format("{}.{}", stop.series_major, stop.series_minor));
  }
  if (path.size() == 1) return std::nullopt;
  return fmt::format("MySQL cannot skip a long-term series; go step by step from {} to {}.{}",
                     Join(path, " to "), target.series_major, target.series_minor);
}

Strings Dialect::NamesOf(Tool tool) const {
  constexpr Choices<Tool, 4> kFirstNames{{"mysql", "mysqldump", "mysql_upgrade", "mariabackup"}};
  constexpr Choices<Tool, 4> kOfMariaDb{
      {"mariadb", "mariadb-dump", "mariadb-upgrade", "mariadb-backup"}};
  if (is_mariadb()) return {kOfMariaDb.Name(tool), kFirstNames.Name(tool)};
  return {kFirstNames.Name(tool)};
}

Strings Dialect::ToolTlsOptions(const Endpoint& server) const {
  const SslMode mode = server.ssl_mode_in_force();
  if (!is_mariadb()) {
    Strings options = {"ssl-mode=" + kSslModes.Name(mode)};
    if (server.get_server_public_key) options.emplace_back("loose-get-server-public-key");
    return options;
  }
  // Its tools check the chain whenever they are given an authority.
  return {mode == SslMode::kDisabled ? "skip-ssl" : "ssl", mode == SslMode::kVerifyIdentity
                                                               ? "ssl-verify-server-cert"
                                                               : "skip-ssl-verify-server-cert"};
}

Strings Dialect::LockFreeDumpOptions() const {
  if (is_mariadb()) return {};
  return {"set-gtid-purged=OFF"};
}

std::string Dialect::FollowSql(const Endpoint& source, const LogPosition& from) const {
  const bool is_renamed = IsMySqlFrom({8, 0, 23});
  const std::string_view word = is_renamed ? "SOURCE" : "MASTER";
  std::string sql = fmt::format(
      "CHANGE {0}{1} TO {1}_HOST={2}, {1}_PORT={3}, {1}_USER={4}, {1}_PASSWORD={5}, "
      "{1}_LOG_FILE={6}, {1}_LOG_POS={7}, {1}_SSL=0",
      is_renamed ? "REPLICATION " : "", word, QuoteText(source.host), source.port,
      QuoteText(source.user), QuoteText(source.password), QuoteText(from.file), from.offset);
  if (has_data_dictionary()) sql += fmt::format(", GET_{}_PUBLIC_KEY=1", word);
  return sql;
}

std::string Dialect::AwaitPositionSql(const LogPosition& position) const {
  return fmt::format("SELECT {}_POS_WAIT({}, {}, 1)", IsMySqlFrom({8, 0, 26}) ? "SOURCE" : "MASTER",
                     QuoteText(position.file), position.offset);
}

std::string_view Dialect::applier_setting() const {
  if (is_mariadb()) return "slave_parallel_threads";
  return IsMySqlFrom({8, 0, 26}) ? "replica_parallel_workers" : "slave_parallel_workers";
}

Strings Dialect::ApplierOptions(uint64_t threads) const {
  const auto set_to = [&](uint64_t value) {
    return fmt::format("{}={}", applier_setting(), value);
  };
  if (IsMySqlFrom({8, 0, 27})) return {set_to(threads)};
  if (threads == 1) return {set_to(0)};
  if (is_mariadb()) return {set_to(threads)};
  return {set_to(threads), "slave_parallel_type=LOGICAL_CLOCK", "slave_preserve_commit_order=ON",
          "log_slave_updates=ON"};
}

std::string Dialect::ListNetworkAccountsSql() const {
  return fmt::format("SELECT user, host FROM mysql.user WHERE host<>'localhost'{}",
                     is_mariadb() ? " AND is_role='N'" : "");
}

}  // namespace mtbench
