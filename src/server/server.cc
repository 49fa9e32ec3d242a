#include "mtbench/server/server.h"

#include <unistd.h>

#include <climits>
#include <cmath>
#include <sstream>

namespace mtbench {
namespace {

std::string ReadProc(pid_t pid, std::string_view name) {
  return ReadFile(fmt::format("/proc/{}/{}", pid, name), 64 * kKiB).value_or("");
}

// The `index`th word after `marker`.
std::optional<uint64_t> NumberAfter(const std::string& text, std::string_view marker, int index) {
  const size_t at = text.rfind(marker);
  if (at == std::string::npos) return std::nullopt;
  std::istringstream words(text.substr(at + marker.size()));
  std::string word;
  for (int i = 0; i <= index; ++i) words >> word;
  return ParseNumber<uint64_t>(word);
}

std::optional<uint64_t> BytesOf(std::optional<pid_t> pid, std::string_view field) {
  const auto kib = pid ? NumberAfter(ReadProc(*pid, "status"), field, 0) : std::nullopt;
  if (!kib) return std::nullopt;
  return *kib * kKiB;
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
  std::error_code ignored;
  if (server.settings.Text("hostname") != HostName() || !fs::is_directory(folder, ignored))
    return {};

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

std::optional<uint64_t> LocalServer::ResidentBytes() const { return BytesOf(pid, "VmRSS:"); }

std::optional<uint64_t> LocalServer::PeakResidentBytes() const { return BytesOf(pid, "VmHWM:"); }

std::optional<Duration> LocalServer::CpuTime() const {
  clockid_t clock{};
  timespec time{};
  if (!pid || clock_getcpuclockid(*pid, &clock) != 0 || clock_gettime(clock, &time) != 0)
    return std::nullopt;
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

std::optional<uint64_t> LocalServer::DescriptorCeiling() const {
  return pid ? NumberAfter(ReadProc(*pid, "limits"), "Max open files", 1) : std::nullopt;
}

Node::Node(const Endpoint& own_server, bool may_set_globals)
    : admin_(own_server),
      info_(admin_),
      local_(FindLocalServer(admin_, info_)),
      globals_(admin_, may_set_globals) {}

Node::Node(std::unique_ptr<Sandbox> sandbox) : Node(StartAndLocate(*sandbox), true) {
  sandbox_ = std::move(sandbox);
}

void Node::Refresh() { info_ = ServerInfo(admin_); }

void Node::Reconnect() {
  admin_.Open(sandbox_->endpoint());
  Refresh();
  local_ = FindLocalServer(admin_, info_);
}

void Node::Restart(SandboxSettings settings) {
  sandbox_->Stop();
  sandbox_->Reconfigure(std::move(settings));
  sandbox_->Start();
  Reconnect();
}

std::unique_ptr<Sandbox> Node::Copy(SandboxSettings settings) {
  if (!sandbox_->Stop())
    throw Failure("the server's shutdown failed, or made no progress within --timeout");
  return std::make_unique<Sandbox>(std::move(settings), sandbox_->program(), endpoint().timeout,
                                   sandbox_.get());
}

}  // namespace mtbench
