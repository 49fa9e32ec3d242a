#include "mtbench/server/replication.h"

#include <arpa/inet.h>
#include <sys/socket.h>

#include <thread>

#include "mtbench/db/accounts.h"
#include "mtbench/sql/statement.h"

namespace mtbench {
namespace {

constexpr std::string_view kReplicaUser = "mtbench_replica";

std::string ReplicaAccount() {
  return Account{std::string(kReplicaUser), std::string(kLoopback)}.Sql();
}

std::array<std::string, 2> RemovalSql() {
  return {fmt::format("DROP TABLE IF EXISTS {}", kHeartbeatTable),
          "DROP USER IF EXISTS " + ReplicaAccount()};
}

unsigned FindFreePort() {
  const FileDescriptor probe(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* general = reinterpret_cast<sockaddr*>(&address);  // NOLINT(*-reinterpret-cast): the API's
  if (bind(probe.get(), general, size) != 0 || getsockname(probe.get(), general, &size) != 0)
    throw Failure("replication needs a port of {}: {}", kLoopback, ErrnoText());
  return ntohs(address.sin_port);
}

// An error would quote the statement.
void ExecuteWithSecret(Connection& session, const std::string& sql, const std::string& secret) {
  try {
    session.Execute(sql);
  } catch (const ServerError& error) {
    throw Failure("cannot set replication up: {}", ReplaceAll(error.message(), secret, "..."));
  }
}

// MariaDB's installer makes roots without passwords, and a killed run leaves its account.
bool IsLeftOver(const std::string& user, const std::string& host, const ServerInfo& server) {
  const bool is_here = host == kLoopback || host == "::1" ||
                       EqualsIgnoreCase(host, server.settings.Text("hostname").value_or(""));
  return is_here && (user == "root" || user == kReplicaUser);
}

void RemoveNetworkAccounts(Connection& session, const ServerInfo& server) {
  Strings accounts;
  for (const auto& row : session.Rows(server.dialect.ListNetworkAccountsSql())) {
    accounts.push_back(Account{row[0], row[1]}.Sql());
    if (IsLeftOver(row[0], row[1], server)) continue;
    throw Refusal(
        "replication opens a port, and the sandbox's account {} could log in there; drop that, or "
        "choose another --sandbox",
        accounts.back());
  }
  if (!accounts.empty()) session.Execute("DROP USER " + Join(accounts, ", "));
}

bool TakesLogin(const Endpoint& endpoint) {
  try {
    const Connection connection(endpoint);
    return true;
  } catch (const ServerError&) {
    return false;
  }
}

}  // namespace

void RemoveReplicationLeftovers(const Endpoint& sandbox) {
  Connection session(sandbox);
  // The account is made first, and the table goes first.
  if (!session.Value("SELECT 1 FROM mysql.user WHERE user=" + QuoteText(kReplicaUser))) return;
  session.Execute("SET sql_log_bin=0");
  for (const std::string& sql : RemovalSql()) session.Execute(sql);
}

ReplicationLogin::ReplicationLogin(Server& source)
    : source_(source),
      login_{.host = std::string(kLoopback),
             .user = std::string(kReplicaUser),
             .password = RandomPassword()} {
  Connection session(source.endpoint());
  session.Execute("SET sql_log_bin=0");
  RemoveNetworkAccounts(session, source.info());
  const std::string account = ReplicaAccount();
  ExecuteWithSecret(
      session, fmt::format("CREATE USER {} IDENTIFIED BY {}", account, QuoteText(login_.password)),
      login_.password);
  session.Execute("GRANT REPLICATION SLAVE ON *.* TO " + account);
  session.Execute(
      fmt::format("CREATE TABLE IF NOT EXISTS {} (id INT PRIMARY KEY, beat BIGINT) ENGINE=InnoDB",
                  kHeartbeatTable));
  session.Execute(fmt::format("REPLACE INTO {} VALUES (1, 0)", kHeartbeatTable));
}

ReplicationLogin::~ReplicationLogin() {
  for (const std::string& sql : RemovalSql()) {
    if (source_.admin().Send(sql).error != 0) return;
  }
}

void ReplicationLogin::StartSource() {
  Sandbox& sandbox = *source_.sandbox();
  sandbox.Stop();
  login_.port = FindFreePort();
  sandbox.Launch(login_.port);
  sandbox.AwaitAnswer();
  if (TakesLogin({.host = login_.host, .port = login_.port, .user = "root"})) {
    sandbox.Stop();
    throw Failure("the sandbox let root in over its port, so it was stopped; check its settings");
  }
}

void ReplicationLogin::Attach(Server& replica, const LogPosition& from) const {
  ExecuteWithSecret(replica.admin(), replica.dialect().FollowSql(login_, from), login_.password);
  replica.admin().Execute(fmt::format("START {}", replica.dialect().replica_word()));
}

void ReplicationLogin::HangUp() const {
  const std::string find_session =
      "SELECT id FROM information_schema.processlist WHERE user=" + QuoteText(login_.user);
  while (const auto session = source_.admin().Value(find_session)) {
    source_.admin().Send("KILL " + *session);  // It may have ended meanwhile.
    ThrowIfInterrupted();
    std::this_thread::sleep_for(5ms);
  }
}

LogPosition EndOfBinaryLog(Connection& source) {
  const Strings last = source.Rows("SHOW BINARY LOGS").back();
  return {last.at(0), NumberIn(last.at(1))};
}

void AwaitPosition(Server& replica, const LogPosition& position) {
  const std::string wait = replica.dialect().AwaitPositionSql(position);
  std::string reached;
  Clock::time_point moved = Clock::now();
  // It gives -1 if the time is up, and NULL if replication does not run.
  while (!ParseNumber<uint64_t>(replica.admin().Value(wait).value_or(""))) {
    ThrowIfInterrupted();
    if (const std::string now = CheckReplication(replica); std::exchange(reached, now) != now)
      moved = Clock::now();
    if (Clock::now() - moved > replica.endpoint().timeout)
      throw Failure("the replica applied nothing within --timeout; raise that");
  }
}

void StopReplication(Server& replica) {
  replica.admin().Execute(fmt::format("STOP {}", replica.dialect().replica_word()));
}

std::string CheckReplication(Server& replica) {
  if (const auto death = replica.sandbox()->ExplainDeath())
    throw Failure("the replica is gone. {}", *death);
  auto status =
      replica.admin().Record(fmt::format("SHOW {} STATUS", replica.dialect().replica_word()));
  for (const char* column : {"Last_SQL_Error", "Last_IO_Error"}) {
    if (!status[column].empty())
      throw Failure("replication broke: {}\n{}", RedactMessage(status[column]),
                    RedactMessage(replica.sandbox()->ExplainLog()));
  }
  return status["Exec_Master_Log_Pos"] + status["Exec_Source_Log_Pos"];
}

}  // namespace mtbench
