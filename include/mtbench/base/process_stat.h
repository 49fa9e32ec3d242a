#pragma once

#include <sys/types.h>

#include <optional>
#include <string_view>

#include "mtbench/base/units.h"

namespace mtbench {

// The kernel gives times in ticks, mostly of 10 ms.
Duration FromTicks(uint64_t ticks);

// From /proc/PID/stat.
struct ProcessStat {
  // Nothing if the process is gone or hidden.
  static std::optional<ProcessStat> Read(pid_t pid);
  static std::optional<ProcessStat> Parse(std::string_view line);

  pid_t parent = 0;
  bool is_kernel_thread = false;
  Duration cpu{};
  Duration cpu_of_ended_children{};
  Duration started{};  // After boot.
};

}  // namespace mtbench
