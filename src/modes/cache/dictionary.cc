#include "modes/cache/dictionary.h"

namespace mtbench {
namespace {

// Under uniform choices, the share of tables that are neither open nor in the dictionary's cache.
// It takes the smaller of the two caches to lie within the larger, which is so well past both.
double ShareInNeither(const CachePoint& point, uint64_t capacity) {
  return std::clamp(1 - Ratio(capacity, point.active), 0.0, point.missed());
}

bool IsWellPast(const CachePoint& point, uint64_t capacity) {
  return ShareInNeither(point, capacity) >= 1.0 / 3;
}

bool Contradicts(const CachePoint& point, uint64_t capacity) {
  if (!point.reads_dictionary()) return IsWellPast(point, capacity);
  return point.missed() >= kCliff && point.active <= capacity * 9 / 10;
}

}  // namespace

std::optional<DictionaryCache> FitDictionary(const CacheCurve& curve, const CacheLimits& limits) {
  if (!limits.dictionary || curve.empty()) return std::nullopt;
  const uint64_t capacity = *limits.dictionary;
  for (const CachePoint& point : curve) {
    if (Contradicts(point, capacity)) return std::nullopt;
  }
  const CachePoint& last = curve.back();
  if (!IsWellPast(last, capacity)) return DictionaryCache{capacity};
  return DictionaryCache{capacity,
                         last.rates.dictionary_reads.value() / ShareInNeither(last, capacity)};
}

}  // namespace mtbench
