#pragma once

#include "mtbench/db/dialect.h"

namespace mtbench {

// The output of SHOW VARIABLES or SHOW STATUS at one moment. Names match in any letter case.
class NamedValues {
 public:
  NamedValues() = default;
  NamedValues(Connection& connection, std::string_view show_statement);
  explicit NamedValues(const std::map<std::string, uint64_t>& numbers);

  // Nothing if this server has no such name. The zero of [] is for decisions, and is never shown.
  std::optional<std::string> Text(std::string_view name) const;
  std::optional<uint64_t> Number(std::string_view name) const;
  uint64_t operator[](std::string_view name) const { return Number(name).value_or(0); }
  bool IsOn(std::string_view name) const;

  // Counter by counter. What is no number is left out.
  void Add(const NamedValues& other);

  // How much a counter has risen since `earlier`. Nothing if either lacks it, or if it was reset.
  std::optional<uint64_t> RiseSince(const NamedValues& earlier, std::string_view name) const;

 private:
  std::map<std::string, std::string> values_;
};

NamedValues ReadGlobalStatus(Connection& connection);

// How many more connections the server takes, with `limit` as its max_connections. It can need
// seconds to let go of thousands that were closed, so this waits for `wanted` while more come.
uint64_t AwaitFreeConnections(Connection& connection, uint64_t limit, uint64_t wanted);

// A server as it describes itself. Settings are read back, since servers clamp what they get.
struct ServerInfo {
  explicit ServerInfo(Connection& connection);
  // Of a server that has not been started, and so shows no settings.
  explicit ServerInfo(const Dialect& its_dialect) : dialect(its_dialect) {}

  // Its storage is a service of its own, which InnoDB's counters of syncs do not describe.
  bool is_aurora() const { return settings.Text("aurora_version").has_value(); }
  // Of Galera or Group Replication, where a write on any node is either refused or safe.
  bool is_cluster_node() const {
    return settings.IsOn("wsrep_on") ||
           !settings.Text("group_replication_group_name").value_or("").empty();
  }
  uint64_t page_size() const { return settings.Number("innodb_page_size").value_or(16384); }

  std::string version_text;
  Dialect dialect;
  NamedValues settings;
};

// What SQL can tell of a server's machine.
struct ServerMachine {
  using Reader = std::function<void(const std::function<void(Connection&)>&)>;

  // Takes one of its CPUs for some 20 ms. `read` runs each short piece of that, after a pause.
  static ServerMachine Measure(const Dialect& dialect, const Reader& read);

  std::optional<uint64_t> cpus{};
  std::optional<double> loops_per_second{};  // Of a fixed sum, on one CPU.
};

// What writes have left for InnoDB to do later, as far as the server and the account tell.
struct DeferredWork {
  static std::optional<DeferredWork> Read(Connection& connection);  // Nothing if it tells none.

  uint64_t dirty_pages = 0;
  uint64_t redo_bytes = 0;  // Since the last checkpoint.
  uint64_t unpurged = 0;    // Transactions.
};

// Whether InnoDB is still clearing away what earlier transactions left. False if the server will
// not say, as for an account without the PROCESS privilege.
bool IsPurging(Connection& connection, const Dialect& dialect);

// No statement makes a schema and a table at once. So mtbench's own are born with the collation for
// classical Latin, which tells one that a killed run left empty from somebody else's.
inline constexpr std::string_view kOwnSchemaMark = "utf8mb4_roman_ci";
enum class SchemaState { kAbsent, kMarked, kUnmarked };
SchemaState FindSchema(Connection& connection, const std::string& name);

enum class LockOutcome {
  kTaken,
  kHeldByAnother,
  kNotOffered,  // Some clusters deny GET_LOCK.
};

inline std::string LockNameOf(std::string_view subject) {
  return fmt::format("mtbench:{}", subject);
}
// Keeps other runs of mtbench on this server away from `subject`, until the session ends.
LockOutcome TakeNamedLock(Connection& connection, std::string_view subject);

// The other servers that repeat this one's changes, kind by kind: "2 Galera peer(s)". A kind that
// this account can neither see nor rule out is listed too.
Strings DescribeFollowers(Connection& connection, const ServerInfo& server);

}  // namespace mtbench
