#pragma once

#include <chrono>
#include <memory>
#include <optional>

#include "mtbench/base/disk.h"
#include "mtbench/db/server_info.h"
#include "mtbench/server/sandbox_settings.h"

namespace mtbench {

// What is known of a case's server before anything runs on it.
struct Prospect {
  bool can_restart() const { return sandbox.has_value(); }
  std::shared_ptr<const ServerInfo> server;  // Without settings, unless it has been started.
  std::optional<SandboxSettings> sandbox{};  // Absent for a user's own server.
  std::optional<DiskSpace> room{};           // For a sandbox's tables.
  bool is_new = false;                       // Whether the sandbox has yet to be made.
  std::chrono::seconds timeout{};
  SandboxSettings spare{};  // For a sandbox beside a user's own server.
};

}  // namespace mtbench
