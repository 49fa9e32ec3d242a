#pragma once

#include <optional>
#include <string>
#include <vector>

#include "mtbench/results/conclusions.h"

namespace mtbench {

// One row of locks.json.
struct LockWait {
  std::string kind;
  std::string name;
  std::string caller;  // Empty if unknown.
  uint64_t waits = 0;
  double total_us = 0;
  double statement_us = 0;  // For how long it kept statements blocked, if the source can tell.
  std::string stage{};      // Of the server's work; empty if unknown.
};

inline constexpr FindingKind kLockWaits{"lock_waits", "Lock waits", ""};

// A finding with the costliest few of `waits` as its details. They are ranked by their share of
// `latency_us`, the whole of a row's time split, or without one by the time of all threads.
Finding LongestWaits(const FindingKind& kind, std::vector<LockWait> waits,
                     std::optional<double> latency_us);

// Names the lock that a profiled row waited for the most, over its repetitions, if that took
// enough of its time to matter.
void ConcludeLockWaits(const Row& row, Conclusions& conclusions);

}  // namespace mtbench
