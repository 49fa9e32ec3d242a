#include "modes/cache/timetable.h"

#include <cmath>

namespace mtbench {
namespace {

constexpr Duration kShortestWindow = std::chrono::milliseconds(40);
constexpr Duration kLongestWindow = std::chrono::milliseconds(200);
// The kernel counts CPU time in ticks. In a shorter turn their rounding looks like a busy machine.
constexpr Duration kShortestTurn = std::chrono::milliseconds(40);
// Reading the counters and the CPU times, before and after a phase.
constexpr Duration kAroundPhase = std::chrono::milliseconds(10);

CachePoint ExpectedPoint(uint64_t active, const CacheLimits& limits) {
  constexpr double kRowsPerTable = 10;  // Any number will do that is well above one.
  const auto beyond = [&](uint64_t capacity) { return std::max(0.0, 1 - Ratio(capacity, active)); };
  const double missed = beyond(limits.open_tables);
  const double reread = std::min(missed, beyond(limits.dictionary.value_or(active)));
  return {.active = active,
          .rates = {.misses = missed,
                    .definition_loads = beyond(limits.definitions),
                    .dictionary_reads = kRowsPerTable * reread}};
}

}  // namespace

Timetable::Timetable(Duration time_per_point)
    : point(time_per_point),
      window(std::clamp(point / 10, kShortestWindow, kLongestWindow)),
      turn(std::max(point / 20, kShortestTurn)) {}

uint64_t TablesToFill(uint64_t active, const CacheLimits& limits) {
  return std::min(active, limits.largest() * 5 / 4);
}

bool AreSteady(const CachePoint& earlier, const CachePoint& later) {
  const auto agree = [&](CacheRates::Rate CacheRates::*rate) {
    const double x = (earlier.rates.*rate).value_or(0);
    const double y = (later.rates.*rate).value_or(0);
    const double chance = 2 * std::sqrt(Ratio(x, earlier.operations) + Ratio(y, later.operations));
    return std::abs(x - y) <= kNoise + std::max(0.1 * x, chance);
  };
  return agree(&CacheRates::misses) && agree(&CacheRates::definition_loads) &&
         agree(&CacheRates::page_reads);
}

bool NeedsTour(const CacheLoad& load, const std::vector<CacheLoad>& group) {
  return load.table_open_cache != 0 || load != group.back();
}

std::vector<CacheLoad> InRandomOrder(std::vector<CacheLoad> loads, Random& random) {
  for (size_t left = loads.size(); left > 1; --left)
    std::swap(loads[left - 1], loads[random.Below(left)]);
  return loads;
}

Duration EstimateSurvey(const std::vector<uint64_t>& points, const CacheLimits& limits,
                        bool may_set_global, const Timetable& timetable, LatencyRange latency) {
  // In order, a set that is larger than the cache misses every time.
  const auto tour = [&](uint64_t tables) {
    const double each = tables > limits.open_tables ? latency.most_us : latency.least_us;
    return FromSeconds(static_cast<double>(tables) * each / 1e6) + kAroundPhase;
  };
  const auto warming = [&](uint64_t active) {
    return tour(TablesToFill(active, limits)) + 2 * (timetable.window + kAroundPhase);
  };

  CacheCurve curve;
  Duration total = tour(std::min(points.back(), limits.pool_pages));
  for (const uint64_t active : points) {
    curve.push_back(ExpectedPoint(active, limits));
    total += warming(active) + timetable.point;
  }
  const std::optional<CostPlan> plan = PlanCosts(curve, limits, may_set_global);
  if (!plan) return total;
  constexpr int64_t kRounds = Timetable::kBlocks * Timetable::kRoundsPerBlock;
  for (const std::vector<CacheLoad>& group : plan->Groups()) {
    total += warming(group.back().active);
    for (const CacheLoad& load : group) {
      total += kRounds * (timetable.turn + kAroundPhase);
      if (NeedsTour(load, group)) total += kRounds * tour(load.active);
    }
  }
  return total;
}

}  // namespace mtbench
