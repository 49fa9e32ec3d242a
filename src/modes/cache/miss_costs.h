#pragma once

#include <optional>
#include <vector>

#include "mtbench/results/conclusions.h"

#include "modes/cache/curve.h"

namespace mtbench {

// The points of a curve from which the cost of a miss follows.
struct CostPoints {
  explicit CostPoints(const CacheCurve& curve);

  std::optional<CachePoint> holding;    // Has no misses.
  std::optional<CachePoint> open_only;  // Misses only open tables.
  std::optional<CachePoint> both;       // Misses definitions too.
  bool holds_definitions = false;       // Whether `open_only` takes a larger definition cache.
};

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

// Why `points` cannot give a cost. Nothing if they can.
std::optional<Finding> ExplainLackOfCosts(const CostPoints& points);

// Gives `result` the mean of `rounds` with its interval, and says how that came about.
Findings ReportCosts(const CostPoints& points, const std::vector<MissCosts>& rounds,
                     Result& result);
// For a single point of the curve.
void ReportCostAt(const CachePoint& point, const CostPoints& earlier, Result& result);

void ConcludeCosts(const Row& row, Conclusions& conclusions);

}  // namespace mtbench
