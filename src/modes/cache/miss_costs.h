#pragma once

#include <map>
#include <optional>
#include <vector>

#include "modes/cache/cost_plan.h"

namespace mtbench {

// What each load measured in a few neighbouring turns.
using TurnBlock = std::map<CacheLoad, std::vector<CachePoint>>;

// What a miss adds to an operation, in microseconds. A cost is absent if too few missed.
struct MissCosts {
  std::optional<double> overall;  // Per operation that missed, at the deepest load.
  std::map<Miss, double> apart;
  double hit = 0;  // What an operation takes without one.
};

MissCosts CostsOf(const CostPlan& plan, const TurnBlock& block);

// What `missing` adds to `holding`, for each operation that missed.
std::optional<double> CostPerMiss(const CachePoint& holding, const CachePoint& missing);

}  // namespace mtbench
