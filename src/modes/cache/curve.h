#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "modes/cache/limits.h"
#include "mtbench/observe/cache_counters.h"
#include "mtbench/results/finding.h"

namespace mtbench {

// Below this many events per operation a cache counts as holding; from the next on, as having given
// out.
inline constexpr double kNoise = 0.01;
inline constexpr double kCliff = 0.05;

// One size of active set, measured with uniform choices.
struct CachePoint {
  // The share of operations that missed. MySQL also counts its dictionary's tables, so the counters
  // can pass one for each.
  double missed() const { return std::min(1.0, rates.misses.value_or(0)); }
  double loaded() const { return std::min(missed(), rates.definition_loads.value_or(0)); }
  // A table has many rows in the dictionary. One for each miss may be only its schema's.
  bool reads_dictionary() const { return rates.dictionary_reads >= missed() + kCliff; }
  bool EvictsPages(const CacheLimits& limits) const;
  bool ReopensFiles(const CacheLimits& limits) const;

  uint64_t active = 0;
  uint64_t operations = 0;
  double per_second = 0;
  double mean_us = 0;
  CacheRates rates;
  bool machine_busy = false;
};

using CacheCurve = std::vector<CachePoint>;  // In ascending order of size.

// A table, with a bar for each rate.
Finding DrawCurve(const CacheCurve& curve);

}  // namespace mtbench
