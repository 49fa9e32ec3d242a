#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "mtbench/observe/cache_counters.h"

#include "modes/cache/limits.h"

namespace mtbench {

// One size of active set, measured with uniform choices.
struct CachePoint {
  // The share of operations that missed. MySQL also counts its dictionary's tables, so the counters
  // can pass one for each.
  double missed() const { return std::min(1.0, rates.misses.value_or(0)); }
  double loaded() const { return std::min(missed(), rates.definition_loads.value_or(0)); }

  uint64_t active = 0;
  double per_second = 0;
  double mean_us = 0;
  CacheRates rates;
  bool machine_busy = false;
};

// Below this many events per operation a cache counts as holding; from the next on, as having given
// out.
inline constexpr double kNoise = 0.01;
inline constexpr double kCliff = 0.05;

using CacheCurve = std::vector<CachePoint>;  // In ascending order of size.

// A table, with a bar for each rate.
Finding DrawCurve(const CacheCurve& curve);

inline constexpr Metric kCliffTables{"{}_cliff_tables", Unit::kCount, Better::kHigher, "{}"};

struct Cliff {
  Finding Describe() const;

  Member cache;          // Such as {"open_table", "open-table cache"}.
  uint64_t first_point;  // The smallest size at which it shows.
  // What the cache really held there: under uniform choices, the share that did not miss.
  std::optional<uint64_t> capacity;
  Finding evidence;
};

// In the order in which the caches give out.
std::vector<Cliff> FindCliffs(const CacheCurve& curve, const CacheLimits& limits);

}  // namespace mtbench
