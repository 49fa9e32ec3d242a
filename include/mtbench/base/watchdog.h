#pragma once

#include <sys/types.h>

#include <vector>

#include "mtbench/base/units.h"

namespace mtbench {

// What some processes have done since they started.
struct ProcessEffort {
  // Of these and their descendants. A process that is gone or hidden adds nothing.
  static ProcessEffort Of(const std::vector<pid_t>& pids);

  // Whether more has happened since `earlier` than an idle server's timers and log lines account
  // for in `period`.
  bool IsProgressFrom(const ProcessEffort& earlier, Duration period) const;

  Duration cpu{};
  uint64_t bytes = 0;  // Read and written.
};

// Tells processes that hang from those whose work takes long, such as a start with a million
// tables.
class Watchdog {
 public:
  Watchdog(std::vector<pid_t> pids, Duration patience);

  // Whether they have made no progress for `patience`. Cheap enough to call in a polling loop.
  bool HasStalled();

 private:
  std::vector<pid_t> pids_;
  Duration patience_;
  ProcessEffort at_last_progress_;
  Clock::time_point last_progress_ = Clock::now();
  Clock::time_point last_look_ = last_progress_;
};

}  // namespace mtbench
