#include "mtbench/db/followers.h"

namespace mtbench {
namespace {

uint64_t CountOf(Connection& connection, std::string_view rows) {
  const auto count = connection.Value(fmt::format("SELECT COUNT(*) FROM {}", rows));
  return ParseNumber<uint64_t>(count.value_or("")).value_or(0);
}

}  // namespace

std::vector<std::string> DescribeFollowers(Connection& connection, const ServerInfo& server) {
  std::vector<std::string> followers;
  const auto add = [&](uint64_t count, std::string_view kind) {
    if (count > 0) followers.push_back(fmt::format("{} {}(s)", count, kind));
  };
  if (server.settings.IsOn("log_bin")) {
    add(CountOf(connection, "information_schema.processlist WHERE command LIKE 'Binlog Dump%'"),
        "replica");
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
