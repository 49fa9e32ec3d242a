#include "mtbench/server/server.h"

#include <unistd.h>

#include <cmath>
#include <sstream>

namespace mtbench {
namespace {

std::string FromProc(std::optional<pid_t> pid, std::string_view file, std::string_view start) {
  return pid ? RestOfLine(fmt::format("/proc/{}/{}", *pid, file), start) : "";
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
                                   sandbox_->data_folder());
}

}  // namespace mtbench
