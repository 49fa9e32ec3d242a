#include "modes/cache/miss_costs.h"

namespace mtbench {
namespace {

// The turns of one load as one point, with what the costs need.
CachePoint Pooled(const std::vector<CachePoint>& turns) {
  CachePoint all;
  for (const CachePoint& turn : turns) all.operations += turn.operations;
  for (const CachePoint& turn : turns) {
    const double weight = Ratio(turn.operations, all.operations);
    all.mean_us += weight * turn.mean_us;
    for (const auto rate :
         {&CacheRates::misses, &CacheRates::definition_loads, &CacheRates::dictionary_reads})
      all.rates.*rate = (all.rates.*rate).value_or(0) + weight * (turn.rates.*rate).value_or(0);
  }
  return all;
}

}  // namespace

std::optional<double> CostPerMiss(const CachePoint& holding, const CachePoint& missing) {
  const double share = missing.missed() - holding.missed();
  if (share < kNoise) return std::nullopt;
  return (missing.mean_us - holding.mean_us) / share;
}

MissCosts CostsOf(const CostPlan& plan, const TurnBlock& block) {
  MissCosts costs;
  const CachePoint without = Pooled(block.at(plan.holding));
  costs.hit = without.mean_us;
  costs.overall = CostPerMiss(without, Pooled(block.at(plan.deepest)));
  for (const Contrast& contrast : plan.contrasts) {
    const CachePoint holding = Pooled(block.at(contrast.holding));
    const CachePoint missing = Pooled(block.at(contrast.missing));
    const auto share = [&](Miss miss) {
      return plan.ShareOf(miss, missing) - plan.ShareOf(miss, holding);
    };
    if (share(contrast.miss) < kNoise) break;  // The later ones build on this.
    double added = missing.mean_us - holding.mean_us;
    for (const auto& [miss, cost] : costs.apart) added -= cost * share(miss);
    costs.apart[contrast.miss] = added / share(contrast.miss);
  }
  return costs;
}

}  // namespace mtbench
