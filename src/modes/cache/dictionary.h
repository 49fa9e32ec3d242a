#pragma once

#include <optional>

#include "modes/cache/curve.h"

namespace mtbench {

// MySQL 8's cache of table objects. No counter has its misses, but each reads dictionary rows.
struct DictionaryCache {
  // The share of operations that missed it.
  double MissedAt(const CachePoint& point) const {
    return Ratio(point.rates.dictionary_reads.value_or(0), rows_per_miss);
  }

  uint64_t capacity = 0;
  double rows_per_miss = 0;  // Zero if the curve ends too early to tell.
};

// Nothing if the server has no such cache, or if the curve contradicts max_connections, as it does
// when that was changed after start-up.
std::optional<DictionaryCache> FitDictionary(const CacheCurve& curve, const CacheLimits& limits);

}  // namespace mtbench
