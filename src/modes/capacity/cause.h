#pragma once

#include "modes/capacity/prober.h"

namespace mtbench {

inline constexpr std::string_view kGaveOut = "Gave out";  // The topic of every cause.

// What gave out first at a number of tenants.
struct Cause {
  std::string name;  // "the CPU", "the buffer pool". Empty if nothing showed.
  Finding finding;
  std::optional<Finding> remedy{};  // What to do about it, other than to change a setting.
  bool is_of_measuring = false;     // If so, the server itself may hold more.
};

struct Diagnosis {
  Cause cause;
  // If that is a cache: what is to blame, should a larger one not help.
  std::optional<Cause> besides_caches{};
  double uncached_per_second = 0;  // The ceiling on tenants that stay cached, if it was measured.
};

// The further probes, of the same load, that tell causes apart. One that cannot be had is empty.
struct Controls {
  std::function<Reading(StateCounts&)> watch_alone{};
  std::function<Reading()> concentrate{};  // On `few` tenants.
  uint64_t few = 0;
};

struct Circumstances {
  Goal goal;
  size_t connections = 0;
  std::string operations{};  // Empty if there are none.
  bool can_restart = true;   // Whether a probe's memory is its own.
  bool is_too_busy = false;
};

Diagnosis Diagnose(const Reading& failed, const Circumstances& circumstances,
                   const Controls& controls);

}  // namespace mtbench
