#pragma once

#include <optional>

#include "modes/cache/curve.h"
#include "mtbench/results/action.h"

namespace mtbench {

// What a server is to hold.
struct CacheDemand {
  uint64_t tables = 0;
  uint64_t schemas = 0;
  std::optional<uint64_t> descriptor_ceiling;  // The most that its process may open, if known.
};

// The settings with which no cache gives out, for any connection, or why none can do that. The
// table caches follow from their limits; the buffer pool and the open files from the curve.
Finding AdviseOnCaches(const CacheDemand& demand, const CacheCurve& curve,
                       const CacheLimits& limits);
// Nothing unless it names settings.
std::optional<Action> AsAction(const Finding& advice);

}  // namespace mtbench
