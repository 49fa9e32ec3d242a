#pragma once

#include <optional>
#include <vector>

#include "modes/cache/curve.h"
#include "modes/cache/limits.h"

namespace mtbench {

inline constexpr Metric kCliffTables{"{}_cliff_tables", Unit::kCount, Better::kHigher, "{}"};

inline constexpr Member kOpenTableCliff{"open_table", "open-table cache"};
inline constexpr Member kDictionaryCliff{"dictionary", "dictionary cache"};

struct Cliff {
  Finding Describe() const;

  Member cache;
  uint64_t first_point;  // The smallest size at which it shows.
  // What the cache really held there: under uniform choices, the share that did not miss.
  std::optional<uint64_t> capacity;
  Finding evidence;
};

// In the order in which the caches give out.
std::vector<Cliff> FindCliffs(const CacheCurve& curve, const CacheLimits& limits);

}  // namespace mtbench
