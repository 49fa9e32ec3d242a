#include "mtbench/db/followers.h"

#include <thread>

#include "mtbench/db/grants.h"

namespace mtbench {
namespace {

uint64_t CountOf(Connection& connection, std::string_view rows) {
  const auto count = connection.Value(fmt::format("SELECT COUNT(*) FROM {}", rows));
  return ParseNumber<uint64_t>(count.value_or("")).value_or(0);
}

// MySQL's counters, which need no privilege, can show that there is no replica: its request for the
// binary log counts as an administrative command, and then as a running thread for good.
bool CountersRuleOutReplicas(Connection& connection, const ServerInfo& server) {
  const uint64_t own_threads = server.settings.Text("event_scheduler") == "ON" ? 2 : 1;
  constexpr int kLooks = 50;
  for (int look = 0; look < kLooks; ++look) {
    const NamedValues status = ReadGlobalStatus(connection);
    if (status.Number("Com_admin_commands") == 0 || status.Number("Threads_running") == own_threads)
      return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return false;
}

// Nothing if there is no telling.
std::optional<uint64_t> CountReplicas(Connection& connection, const ServerInfo& server) {
  if (!server.settings.IsOn("log_bin")) return 0;
  if (const auto grants = ReadGrants(connection, server); !grants || grants->HasGlobal("PROCESS"))
    return CountOf(connection, "information_schema.processlist WHERE command LIKE 'Binlog Dump%'");
  if (const auto of_mariadb = ReadGlobalStatus(connection).Number("Slaves_connected"))
    return of_mariadb;
  if (CountersRuleOutReplicas(connection, server)) return 0;
  return std::nullopt;
}

}  // namespace

std::vector<std::string> DescribeFollowers(Connection& connection, const ServerInfo& server) {
  std::vector<std::string> followers;
  const auto add = [&](uint64_t count, std::string_view kind) {
    if (count > 0) followers.push_back(fmt::format("{} {}(s)", count, kind));
  };
  if (const std::optional<uint64_t> replicas = CountReplicas(connection, server)) {
    add(*replicas, "replica");
  } else {
    followers.emplace_back(
        "any replicas, which this account needs the PROCESS privilege to see or rule out,");
  }
  if (const auto nodes = ReadGlobalStatus(connection).Number("wsrep_cluster_size"); nodes > 0)
    add(*nodes - 1, "Galera peer");
  if (server.settings.Text("group_replication_group_name").value_or("").empty()) return followers;
  try {
    add(CountOf(connection,
                "performance_schema.replication_group_members "
                "WHERE member_id NOT IN ('', @@server_uuid)"),
        "Group Replication peer");
  } catch (const ServerError& error) {
    if (error.kind() != ErrorKind::kDenied) throw;
    followers.emplace_back("any Group Replication peers, which this account may not list,");
  }
  return followers;
}

}  // namespace mtbench
