#pragma once

#include <sys/types.h>

#include <optional>

#include "mtbench/base/files.h"
#include "mtbench/base/units.h"
#include "mtbench/db/server_info.h"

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

// A process counts as the server behind `connection` only if the host name, the pid file, the
// working folder and the start time all agree with what the connection says.
LocalServer FindLocalServer(Connection& connection, const ServerInfo& server);

}  // namespace mtbench
