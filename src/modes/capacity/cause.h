#pragma once

#include <functional>

#include "modes/capacity/reading.h"
#include "mtbench/observe/session_states.h"

namespace mtbench {

// What gave out first at a number of tenants.
struct Cause {
  std::string name;  // "CPU", "the buffer pool"
  Finding finding;
  // If so, the server itself may hold more.
  bool is_of_measuring = false;
};

// The further probes, of the same load, that tell causes apart.
struct Controls {
  std::function<Reading(StateCounts&)> watch_alone;
  std::function<Reading()> concentrate{};  // On `few` tenants. Empty if there are hardly more.
  uint64_t few = 0;
};

struct Circumstances {
  Goal goal;
  size_t connections = 0;
  std::string chores{};     // Empty if there are none.
  bool can_restart = true;  // Whether a probe's memory is its own.
};

Cause FindCause(const Reading& failed, const Circumstances& circumstances,
                const Controls& controls);

}  // namespace mtbench
