#include "mtbench/server/server.h"

#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include <climits>
#include <cmath>
#include <sstream>
#include <thread>

#include "mtbench/db/accounts.h"
#include "mtbench/sql/statement.h"

namespace mtbench {
namespace {

std::string FromProc(std::optional<pid_t> pid, std::string_view file, std::string_view start) {
  return pid ? RestOfLine(fmt::format("/proc/{}/{}", *pid, file), start) : "";
}

std::string HostName() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

bool HasRunFor(pid_t pid, uint64_t seconds) {
  const std::optional<ProcessStat> stat = ProcessStat::Read(pid);
  timespec since_boot{};
  if (!stat || clock_gettime(CLOCK_BOOTTIME, &since_boot) != 0) return false;
  const double age = static_cast<double>(since_boot.tv_sec) - Seconds(stat->started);
  constexpr double kSlackSeconds = 30;
  return std::abs(age - static_cast<double>(seconds)) < kSlackSeconds;
}

// A process counts as the server behind `connection` only if the host name, the pid file, the
// working folder and the start time all agree with what the connection says.
LocalServer FindLocalServer(Connection& connection, const ServerInfo& server) {
  const fs::path folder = server.settings.Text("datadir").value_or("");
  if (server.settings.Text("hostname") != HostName() || !IsFolder(folder)) return {};
  std::error_code ignored;

  LocalServer local{.data_folder = folder, .pid = std::nullopt};
  const fs::path pid_file = folder / server.settings.Text("pid_file").value_or("");
  const auto pid = ParseNumber<pid_t>(Trim(ReadFile(pid_file, 32).value_or("")));
  const auto uptime = ReadGlobalStatus(connection).Number("Uptime");
  if (pid && uptime && fs::equivalent(fmt::format("/proc/{}/cwd", *pid), folder, ignored) &&
      HasRunFor(*pid, *uptime))
    local.pid = pid;
  return local;
}

const Endpoint& StartAndLocate(Sandbox& sandbox) {
  sandbox.Start();
  return sandbox.endpoint();
}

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
    throw Failure("--replica needs a port of {}: {}", kLoopback, ErrnoText());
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
        "--replica opens a port, and the sandbox's account {} could log in there; drop that, or "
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

std::optional<uint64_t> LocalServer::DataBytes() const {
  return data_folder ? AllocatedBytes(*data_folder, "#innodb_redo") : std::nullopt;
}

std::optional<uint64_t> LocalServer::ResidentBytes() const {
  return ParseBytes(FromProc(pid, "status", "VmRSS:"));
}

std::optional<uint64_t> LocalServer::PeakResidentBytes() const {
  return ParseBytes(FromProc(pid, "status", "VmHWM:"));
}

std::optional<Duration> LocalServer::CpuTime() const {
  clockid_t clock{};
  timespec time{};
  if (!pid || clock_getcpuclockid(*pid, &clock) != 0 || clock_gettime(clock, &time) != 0)
    return std::nullopt;
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

std::optional<uint64_t> LocalServer::DescriptorCeiling() const {
  std::istringstream limits(FromProc(pid, "limits", "Max open files"));
  uint64_t soft = 0;
  uint64_t hard = 0;
  return limits >> soft >> hard ? std::optional(hard) : std::nullopt;
}

Server::Server(const Endpoint& own_server, bool may_set_globals)
    : admin_(own_server),
      info_(admin_),
      local_(FindLocalServer(admin_, info_)),
      globals_(admin_, may_set_globals) {}

Server::Server(std::unique_ptr<Sandbox> sandbox) : Server(StartAndLocate(*sandbox), true) {
  sandbox_ = std::move(sandbox);
}

void Server::Reconnect() {
  admin_.Open(sandbox_->endpoint());
  Refresh();
  local_ = FindLocalServer(admin_, info_);
}

void Server::Restart(SandboxSettings settings) {
  sandbox_->Stop();
  sandbox_->Reconfigure(std::move(settings));
  sandbox_->Start();
  Reconnect();
}

std::unique_ptr<Sandbox> Server::Copy(SandboxSettings settings) {
  if (!sandbox_->Stop())
    throw Failure("the server's shutdown failed, or made no progress within --timeout");
  return std::make_unique<Sandbox>(std::move(settings), sandbox_->program(), endpoint().timeout,
                                   sandbox_.get());
}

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
  login_.port = FindFreePort();
  sandbox.Launch(login_.port);
  sandbox.AwaitAnswer();
  if (TakesLogin({.host = login_.host, .port = login_.port, .user = "root"})) {
    sandbox.Stop();
    throw Failure("the sandbox let root in over its port, so it was stopped; check its settings");
  }
}

void ReplicationLogin::Attach(Server& replica) const {
  // Each start begins a new log.
  const std::string log = source_.admin().Rows("SHOW BINARY LOGS").back().at(0);
  ExecuteWithSecret(replica.admin(), replica.dialect().FollowSql(login_, log), login_.password);
  replica.admin().Execute(fmt::format("START {}", replica.dialect().replica_word()));
}

void ReplicationLogin::Detach(Server& replica) const {
  replica.admin().Execute(fmt::format("STOP {}", replica.dialect().replica_word()));
  const std::string find_session =
      "SELECT id FROM information_schema.processlist WHERE user=" + QuoteText(login_.user);
  while (const auto session = source_.admin().Value(find_session)) {
    source_.admin().Send("KILL " + *session);  // It may have ended meanwhile.
    ThrowIfInterrupted();
    std::this_thread::sleep_for(5ms);
  }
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
