// The part of Dialect that knows upgrades, a server's tools, and replication.

#include <fmt/format.h>

#include <array>

#include "mtbench/db/dialect.h"
#include "mtbench/sql/tokens.h"

namespace mtbench {

std::optional<std::string> Dialect::ObstacleToUpgrade(const Dialect& newer) const {
  if (flavor_ != newer.flavor_)
    return "they are of two vendors, and the path between those is a dump and a restore";
  if (newer.version_ < version_)
    return "that is a downgrade, whose path is a dump and a restore; or swap the two programs";
  if (is_mariadb()) return std::nullopt;  // It may skip any series.

  constexpr std::array kLongTermSeries = {Version{8, 0}, Version{8, 4}, Version{9, 7}};
  const Version target{newer.version_.series_major, newer.version_.series_minor};
  std::vector<std::string> path = {Series()};
  for (const Version& stop : kLongTermSeries) {
    if (version_ < stop && stop < target)
      path.push_back(fmt::format("{}.{}", stop.series_major, stop.series_minor));
  }
  if (path.size() == 1) return std::nullopt;
  return fmt::format("MySQL cannot skip a long-term series; go step by step from {} to {}.{}",
                     Join(path, " to "), target.series_major, target.series_minor);
}

std::vector<std::string> Dialect::NamesOf(Tool tool) const {
  constexpr Choices<Tool, 3> kOfMySql{{"mysql", "mysqldump", "mysql_upgrade"}};
  constexpr Choices<Tool, 3> kOfMariaDb{{"mariadb", "mariadb-dump", "mariadb-upgrade"}};
  if (is_mariadb()) return {kOfMariaDb.Name(tool), kOfMySql.Name(tool)};
  return {kOfMySql.Name(tool)};
}

std::vector<std::string> Dialect::ToolTlsOptions(const Endpoint& server) const {
  const SslMode mode = server.ssl_mode_in_force();
  if (!is_mariadb()) {
    std::vector<std::string> options = {"ssl-mode=" + kSslModes.Name(mode)};
    if (server.get_server_public_key) options.emplace_back("loose-get-server-public-key");
    return options;
  }
  // Its tools check the chain whenever they are given an authority.
  return {mode == SslMode::kDisabled ? "skip-ssl" : "ssl", mode == SslMode::kVerifyIdentity
                                                               ? "ssl-verify-server-cert"
                                                               : "skip-ssl-verify-server-cert"};
}

std::vector<std::string> Dialect::LockFreeDumpOptions() const {
  if (is_mariadb()) return {};
  return {"set-gtid-purged=OFF"};
}

std::string Dialect::FollowSql(const Endpoint& source, std::string_view log) const {
  const bool is_renamed = IsMySqlFrom({8, 0, 23});
  const std::string_view word = is_renamed ? "SOURCE" : "MASTER";
  std::string sql = fmt::format(
      "CHANGE {0}{1} TO {1}_HOST={2}, {1}_PORT={3}, {1}_USER={4}, {1}_PASSWORD={5}, "
      "{1}_LOG_FILE={6}, {1}_LOG_POS=4, {1}_SSL=0",
      is_renamed ? "REPLICATION " : "", word, QuoteText(source.host), source.port,
      QuoteText(source.user), QuoteText(source.password), QuoteText(log));
  if (has_data_dictionary()) sql += fmt::format(", GET_{}_PUBLIC_KEY=1", word);
  return sql;
}

std::string_view Dialect::applier_setting() const {
  if (is_mariadb()) return "slave_parallel_threads";
  return IsMySqlFrom({8, 0, 26}) ? "replica_parallel_workers" : "slave_parallel_workers";
}

std::vector<std::string> Dialect::ApplierOptions(uint64_t threads) const {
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
