#pragma once

#include <sys/types.h>

#include "mtbench/db/global_changes.h"
#include "mtbench/db/server_info.h"
#include "mtbench/server/sandbox.h"

namespace mtbench {

// What this machine shows of a server. Each part is missing if the server is elsewhere, or if this
// user may not see it.
struct LocalServer {
  std::optional<uint64_t> ResidentBytes() const;
  std::optional<uint64_t> PeakResidentBytes() const;  // Since it started.
  std::optional<Duration> CpuTime() const;            // Exact, unlike the ticks of /proc.
  // Without MySQL's redo log. That has a fixed size, which it reaches some seconds after a start.
  std::optional<uint64_t> DataBytes() const;
  std::optional<uint64_t> DescriptorCeiling() const;  // Its hard limit.

  std::optional<fs::path> data_folder;
  std::optional<pid_t> pid;
};

// One running server, with a connection to look after it. It outlives the trials that run on it.
// A user's own server is a server without a sandbox: it cannot be restarted or copied. Main thread
// only.
class Server {
 public:
  Server(const Endpoint& own_server, bool may_set_globals);
  // Starts the sandbox.
  explicit Server(std::unique_ptr<Sandbox> sandbox);

  Connection& admin() { return admin_; }
  // Leads to this very start of the server, or nowhere.
  const Endpoint& endpoint() const { return admin_.endpoint(); }
  const ServerInfo& info() const { return info_; }
  const Dialect& dialect() const { return info_.dialect; }
  const LocalServer& local() const { return local_; }
  GlobalChanges& globals() { return globals_; }
  // Whether it can be stopped, started with other settings, and copied.
  bool can_restart() const { return sandbox_ != nullptr; }
  // Whether it serves nobody else, so that it may be locked as a whole.
  bool is_private() const { return sandbox_ != nullptr; }
  // Null unless it can restart.
  Sandbox* sandbox() const { return sandbox_.get(); }
  bool suppresses_syncs() const { return sandbox_ && sandbox_->suppresses_syncs(); }

  // Reads the server's settings anew.
  void Refresh() { info_ = ServerInfo(admin_); }
  // Connects to a sandbox that was started again.
  void Reconnect();
  // Starts a sandbox again on the same data, with other settings and cold caches.
  void Restart(SandboxSettings settings);
  // Stops a sandbox, and gives another with a copy of its data, not yet started.
  std::unique_ptr<Sandbox> Copy(SandboxSettings settings);

 private:
  std::unique_ptr<Sandbox> sandbox_;
  Connection admin_;
  ServerInfo info_;
  LocalServer local_;
  GlobalChanges globals_;
};

}  // namespace mtbench
