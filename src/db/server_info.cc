#include "mtbench/db/server_info.h"

#include <thread>

#include "mtbench/base/units.h"
#include "mtbench/db/accounts.h"
#include "mtbench/sql/statement.h"

namespace mtbench {
namespace {

// MySQL's counters, which need no privilege, can show that there is no replica: its request for the
// binary log counts as an administrative command, and then as a running thread for good.
bool CountersRuleOutReplicas(Connection& connection, const ServerInfo& server) {
  const uint64_t own_threads = server.settings.Text("event_scheduler") == "ON" ? 2 : 1;
  constexpr int kLooks = 50;
  for (int look = 0; look < kLooks; ++look) {
    const NamedValues status = ReadGlobalStatus(connection);
    if (status.Number("Com_admin_commands") == 0 || status.Number("Threads_running") == own_threads)
      return true;
    std::this_thread::sleep_for(20ms);
  }
  return false;
}

// Nothing if there is no telling.
std::optional<uint64_t> CountReplicas(Connection& connection, const ServerInfo& server) {
  if (!server.settings.IsOn("log_bin")) return 0;
  if (const auto grants = ReadGrants(connection, server); !grants || grants->HasGlobal("PROCESS"))
    return connection.Number(
        "SELECT COUNT(*) FROM information_schema.processlist WHERE command LIKE 'Binlog Dump%'");
  if (const auto of_mariadb = ReadGlobalStatus(connection).Number("Slaves_connected"))
    return of_mariadb;
  if (CountersRuleOutReplicas(connection, server)) return 0;
  return std::nullopt;
}

}  // namespace

NamedValues::NamedValues(Connection& connection, std::string_view show_statement) {
  connection.ForEachRow(show_statement,
                        [&](Connection::Row row) { values_[ToLower(row[0])] = row[1]; });
}

NamedValues::NamedValues(const std::map<std::string, uint64_t>& numbers) {
  for (const auto& [name, number] : numbers) values_[ToLower(name)] = std::to_string(number);
}

std::optional<std::string> NamedValues::Text(std::string_view name) const {
  const auto found = values_.find(ToLower(name));
  if (found == values_.end()) return std::nullopt;
  return found->second;
}

std::optional<uint64_t> NamedValues::Number(std::string_view name) const {
  return ParseNumber<uint64_t>(Text(name).value_or(""));
}

bool NamedValues::IsOn(std::string_view name) const {
  const std::string value = Text(name).value_or("OFF");
  return value != "OFF" && value != "0";
}

std::optional<uint64_t> NamedValues::RiseSince(const NamedValues& earlier,
                                               std::string_view name) const {
  const auto before = earlier.Number(name);
  const auto after = Number(name);
  if (!before || !after || *after < *before) return std::nullopt;
  return *after - *before;
}

void NamedValues::Add(const NamedValues& other) {
  for (const auto& [name, text] : other.values_) {
    if (const auto number = other.Number(name))
      values_[name] = std::to_string(Number(name).value_or(0) + *number);
  }
}

NamedValues ReadGlobalStatus(Connection& connection) { return {connection, "SHOW GLOBAL STATUS"}; }

uint64_t AwaitFreeConnections(Connection& connection, uint64_t limit, uint64_t wanted) {
  const auto count = [&] { return Less(limit, ReadGlobalStatus(connection)["Threads_connected"]); };
  uint64_t free = count();
  while (free < wanted && wanted < limit) {
    std::this_thread::sleep_for(500ms);
    const uint64_t before = std::exchange(free, count());
    if (free <= before) break;
  }
  return free;
}

ServerInfo::ServerInfo(Connection& connection)
    : version_text(connection.Value("SELECT VERSION()").value_or("")),
      dialect(version_text),
      settings(connection, "SHOW GLOBAL VARIABLES") {}

ServerMachine ServerMachine::Measure(const Dialect& dialect, const Reader& read) {
  constexpr int kTries = 5;
  constexpr uint64_t kLoops = 100'000;
  const auto ask = [&](std::string_view sql, size_t cell) {
    std::optional<uint64_t> number;
    read([&](Connection& connection) {
      connection.ForEachRowUnless(
          {}, sql, [&](Connection::Row row) { number = ParseNumber<uint64_t>(row[cell]); });
    });
    return number;
  };
  ServerMachine machine{.cpus = ask(dialect.CountCpusSql(), 0)};
  // The server times itself, so the network has no part in it.
  const std::string loop = fmt::format(
      "SELECT BENCHMARK({}, SQRT(RAND(1)) + RAND(2)), "
      "TIMESTAMPDIFF(MICROSECOND, NOW(6), SYSDATE(6))",
      kLoops);
  std::vector<uint64_t> times;
  for (int i = 0; i < kTries; ++i) {
    if (const uint64_t micros = ask(loop, 1).value_or(0); micros > 0) times.push_back(micros);
  }
  std::ranges::sort(times);
  if (!times.empty()) machine.loops_per_second = 1e6 * Ratio(kLoops, times[times.size() / 2]);
  return machine;
}

std::optional<DeferredWork> DeferredWork::Read(Connection& connection) {
  const NamedValues status = ReadGlobalStatus(connection);
  if (!status.Number("Innodb_buffer_pool_pages_dirty")) return std::nullopt;
  // A server has only one of these two names.
  DeferredWork work{status["Innodb_buffer_pool_pages_dirty"],
                    status["Innodb_checkpoint_age"] + status["Innodb_redo_log_logical_size"]};
  if (const auto unpurged = status.Number("Innodb_history_list_length")) {
    work.unpurged = *unpurged;
    return work;
  }
  connection.ForEachRowUnless(
      {}, "SELECT `count` FROM information_schema.innodb_metrics WHERE name='trx_rseg_history_len'",
      [&](Connection::Row row) { work.unpurged = NumberIn(row[0]); });
  return work;
}

bool IsPurging(Connection& connection, const Dialect& dialect) {
  constexpr uint64_t kShortHistory = 50;
  try {
    if (connection.Number("SELECT count FROM information_schema.innodb_metrics WHERE "
                          "name='trx_rseg_history_len'") <= kShortHistory)
      return false;
    // MySQL shortens the history only now and then, so it can stay long after the work is done.
    return !dialect.tells_when_purge_is_done() ||
           !Contains(connection.Rows("SHOW ENGINE INNODB STATUS").at(0).back(),
                     "state: running but idle");
  } catch (const ServerError&) {
    return false;
  }
}

SchemaState FindSchema(Connection& connection, const std::string& name) {
  const std::string sql =
      "SELECT schema_name, default_collation_name FROM information_schema.schemata WHERE "
      "schema_name=";
  for (const Strings& row : connection.Rows(sql + QuoteText(name))) {
    if (row[0] == name)
      return row[1] == kOwnSchemaMark ? SchemaState::kMarked : SchemaState::kUnmarked;
  }
  return SchemaState::kAbsent;
}

LockOutcome TakeNamedLock(Connection& connection, std::string_view subject) {
  try {
    // The wait lets the server notice that the last holder was killed.
    const auto taken =
        connection.Value(fmt::format("SELECT GET_LOCK('{}', 2)", LockNameOf(subject)));
    return taken == "1" ? LockOutcome::kTaken : LockOutcome::kHeldByAnother;
  } catch (const ServerError& error) {
    constexpr unsigned kNotSupportedYet = 1235;  // From MariaDB with Galera.
    constexpr unsigned kUnknownError = 1105;     // From Percona XtraDB Cluster in strict mode.
    if (error.code() != kNotSupportedYet && error.code() != kUnknownError) throw;
    return LockOutcome::kNotOffered;
  }
}

Strings DescribeFollowers(Connection& connection, const ServerInfo& server) {
  Strings followers;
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
  if (server.is_aurora())
    connection.ForEachRowUnless(
        {}, "SELECT COUNT(*) FROM information_schema.replica_host_status",
        [&](Connection::Row row) { add(Less(NumberIn(row[0]), 1), "Aurora Replica"); });
  if (server.settings.Text("group_replication_group_name").value_or("").empty()) return followers;
  const auto add_peers = [&](Connection::Row row) {
    add(NumberIn(row[0]), "Group Replication peer");
  };
  if (!connection.ForEachRowUnless(
          {ErrorKind::kDenied},
          "SELECT COUNT(*) FROM performance_schema.replication_group_members WHERE member_id NOT "
          "IN ('', @@server_uuid)",
          add_peers))
    followers.emplace_back("any Group Replication peers, which this account may not list,");

  return followers;
}

}  // namespace mtbench
