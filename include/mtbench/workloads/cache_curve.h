#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "mtbench/base/statistics.h"
#include "mtbench/observe/cache_counters.h"
#include "mtbench/workloads/cache_limits.h"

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
std::string DrawCurve(const CacheCurve& curve);

struct Cliff {
  std::string key;       // For counters: "open_table".
  std::string cache;     // For people: "open-table cache".
  uint64_t first_point;  // The smallest size at which it shows.
  // What the cache really held there: under uniform choices, the share that did not miss.
  std::optional<uint64_t> capacity;
  std::string evidence;
};

// In the order in which the caches give out.
std::vector<Cliff> FindCliffs(const CacheCurve& curve, const CacheLimits& limits);

// What a miss adds to an operation, in microseconds, from points measured one after the other.
struct MissCosts {
  std::optional<double> open_table;  // With the definition still cached.
  std::optional<double> definition;  // On top of that.
  std::optional<double> overall;     // Per operation that missed, at the deepest of the points.
};

// `holding` has no misses. `open_only` misses only open tables, and `both` definitions too; one of
// these two may be absent.
MissCosts CostsOf(const CachePoint& holding, const std::optional<CachePoint>& open_only,
                  const std::optional<CachePoint>& both);

// "668 us (623 to 713)", or no figure if the interval includes zero.
std::string DescribeCost(const Estimate& micros);

}  // namespace mtbench
