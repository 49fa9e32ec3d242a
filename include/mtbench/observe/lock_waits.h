#pragma once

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
};

inline constexpr FindingKind kLockWaits{"lock_waits", "Lock waits", ""};

// A finding with the first few of `waits`, which are in descending order, as its details.
Finding LongestWaits(const FindingKind& kind, const std::vector<LockWait>& waits);

// Names the lock that a profiled row waited for the most, over its repetitions.
void ConcludeLockWaits(const Row& row, Conclusions& conclusions);

}  // namespace mtbench
