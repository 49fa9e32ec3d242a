#pragma once

#include <vector>

#include "modes/cache/miss_costs.h"
#include "mtbench/results/conclusions.h"

namespace mtbench {

// For a curve that PlanCosts has no plan for.
Finding ExplainLackOfCosts(const CacheCurve& curve);

// Gives `result` the mean of `blocks` with its interval, and says how that came about.
Findings ReportCosts(const CostPlan& plan, const std::vector<MissCosts>& blocks, Result& result);
// For a single point of the curve.
void ReportCostAt(const CachePoint& point, const CacheCurve& earlier, Result& result);

void ConcludeCosts(const Row& row, Conclusions& conclusions);

}  // namespace mtbench
