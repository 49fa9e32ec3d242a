#pragma once

#include <sys/types.h>

#include <optional>
#include <vector>

#include "mtbench/base/files.h"

namespace mtbench {

// The limits that a container or a service manager has set for a process, in either version of
// control groups. Any group above its own can set them too.
class ControlGroup {
 public:
  static ControlGroup Of(pid_t pid);
  // `membership` is a process's file "cgroup", and `root` is where the groups are mounted.
  ControlGroup(const fs::path& membership, const fs::path& root);

  // In CPUs. Nothing without a limit.
  std::optional<double> CpuQuota() const;
  // The limit, less what is in use and cannot be taken back. Nothing without a limit.
  std::optional<uint64_t> FreeMemoryBytes() const;

 private:
  std::vector<fs::path> folders_;
};

// How many CPUs' time this process can get: those that it may run on, or its quota.
double UsableCpus();

}  // namespace mtbench
