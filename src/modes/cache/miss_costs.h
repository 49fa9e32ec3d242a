#pragma once

#include "modes/cache/curve.h"
#include "mtbench/results/conclusions.h"

namespace mtbench {

// Each of the others happens only within an open-table miss.
enum class Miss { kOpenTable, kDictionary, kDefinition };

// One of the loads that take turns.
struct CacheLoad {
  auto operator<=>(const CacheLoad&) const = default;  // NOLINT(modernize-use-nullptr): false alarm

  uint64_t active = 0;
  uint64_t table_open_cache = 0;  // To be set meanwhile, unless it is zero.
};

// Two loads that differ by one kind of miss, besides those of earlier contrasts.
struct Contrast {
  Miss miss;
  CacheLoad missing;
  CacheLoad holding;
};

// Why a kind of miss on the curve gets no cost of its own.
enum class Entanglement { kNone, kNeedsSetGlobal, kDictionaryUnknown, kLimitsTooClose };

// Which loads to compare for the cost of each kind of miss.
struct CostPlan {
  // The share of operations that had `miss`.
  double ShareOf(Miss miss, const CachePoint& point) const;
  // The groups of loads that take turns with each other, each in ascending order.
  std::vector<std::vector<CacheLoad>> Groups() const;
  bool lowers_open_cache() const { return Groups().size() > 1; }

  CacheLoad holding;  // Has no misses.
  CacheLoad deepest;  // Has the most kinds of them.
  std::vector<Contrast> contrasts;
  std::optional<DictionaryCache> dictionary;  // Only if its misses are told apart.
  // If so, the first contrast serves only to take both out of the next.
  bool open_includes_dictionary = false;
  bool reads_pages = false;  // At the deepest load.
  Entanglement entanglement = Entanglement::kNone;
};

// Nothing unless the curve has points with and without misses. If none misses open tables alone,
// `may_set_global` allows a load with a smaller table_open_cache.
std::optional<CostPlan> PlanCosts(const CacheCurve& curve, const CacheLimits& limits,
                                  bool may_set_global);

// What each load measured in a few neighbouring turns.
using TurnBlock = std::map<CacheLoad, std::vector<CachePoint>>;

// What a miss adds to an operation, in microseconds. A cost is absent if too few missed.
struct MissCosts {
  std::optional<double> overall;  // Per operation that missed, at the deepest load.
  std::map<Miss, double> apart;
  double hit = 0;  // What an operation takes without one.
};

MissCosts CostsOf(const CostPlan& plan, const TurnBlock& block);

// For a curve that PlanCosts has no plan for.
Finding ExplainLackOfCosts(const CacheCurve& curve);

// Gives `result` the mean of `blocks` with its interval, and says how that came about.
Findings ReportCosts(const CostPlan& plan, const std::vector<MissCosts>& blocks, Result& result);
// For a single point of the curve.
void ReportCostAt(const CachePoint& point, const CacheCurve& earlier, Result& result);

void ConcludeCosts(const Row& row, Conclusions& conclusions);

}  // namespace mtbench
