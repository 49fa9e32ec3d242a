#include "modes/cache/miss_costs.h"

#include "mtbench/stats/intervals.h"

namespace mtbench {
namespace {

constexpr Metric kCost{"{}_cost_us", Unit::kMicros, Better::kLower, "cost of {}"};
constexpr Metric kCostLow{"{}_cost_low_us", Unit::kMicros, Better::kLower, "cost of {}, at least"};
constexpr Metric kCostHigh{"{}_cost_high_us", Unit::kMicros, Better::kLower, "cost of {}, at most"};

constexpr FindingKind kNeverHeld{"miss_cost_unknown", "Miss cost",
                                 "none: no point was free of misses, to compare with",
                                 Severity::kCaveat};
constexpr FindingKind kNeverMissed{"miss_cost_unknown", "Miss cost",
                                   "none: the sweep saw no misses", Severity::kCaveat,
                                   "more --tables would reach the caches' limits"};
constexpr FindingKind kClearCost{"miss_cost", "Miss cost",
                                 "{what} at {active}{how}: {cost} us ({low} to {high})"};
constexpr FindingKind kCostInNoise{
    "miss_cost", "Miss cost", "{what} at {active}{how}: within the noise ({low} to {high} us)"};
constexpr FindingKind kCostsTogether{"costs_together", "", "both caches give out together",
                                     Severity::kCaveat,
                                     "--allow-set-global would tell their costs apart"};
constexpr FindingKind kCostMethod{
    "method", "Method",
    "added mean latency against {active} tables, which never miss, over the share that missed;\n"
    "mean and 95% interval of {rounds} interleaved rounds"};
constexpr FindingKind kCliffWithCost{
    "table_cache_cliff", "",
    "The table cache gives out near {tables} active tables, and a miss adds {cost}."};
constexpr FindingKind kCliffWithoutCost{"table_cache_cliff", "",
                                        "The table cache gives out near {tables} active tables, "
                                        "and what a miss adds is within the noise."};

struct CostWords {
  Member member;
  const char* what;
  const char* how = "";
};
constexpr CostWords kAnyMiss{{"miss", "a miss"}, "per operation that missed,"};
constexpr CostWords kOpenMiss{{"open_miss", "an open-table miss"}, "an open-table miss alone,"};
constexpr CostWords kOpenMissByRaising{kOpenMiss.member, kOpenMiss.what,
                                       " with table_definition_cache raised"};
constexpr CostWords kDefinitionMiss{{"definition_miss", "a definition miss"},
                                    "a definition miss, on top of that,"};

using MissCost = std::optional<double> MissCosts::*;

Estimate EstimateOver(const std::vector<MissCosts>& rounds, MissCost cost) {
  std::vector<double> values;
  values.reserve(rounds.size());
  for (const MissCosts& round : rounds) values.push_back((round.*cost).value());
  return EstimateMean(values);
}

Finding ReportCost(const CostWords& words, const Estimate& cost, const CachePoint& at,
                   Result& result) {
  const Interval& interval = cost.interval.value();
  result.figures.Set(kCost, cost.value, words.member);
  result.figures.Set(kCostLow, interval.low, words.member);
  result.figures.Set(kCostHigh, interval.high, words.member);
  const auto micros = [](double value) { return Quantity{value, Unit::kMicros, FormatNumber}; };
  return Finding(interval.Holds(0) ? kCostInNoise : kClearCost, {{"what", words.what},
                                                                 {"active", as::Count(at.active)},
                                                                 {"how", words.how},
                                                                 {"cost", micros(cost.value)},
                                                                 {"low", micros(interval.low)},
                                                                 {"high", micros(interval.high)}})
      .MarkedIf(result.machine_busy());
}

}  // namespace

CostPoints::CostPoints(const CacheCurve& curve) {
  // The last of each kind. But once many definitions miss, later points only add other causes.
  for (const CachePoint& point : curve) {
    if (point.rates.misses && point.missed() < kNoise) holding = point;
    if (point.missed() >= kCliff && point.loaded() < kNoise) open_only = point;
    if (point.loaded() >= kCliff && (!both || both->loaded() < 0.4)) both = point;
  }
}

MissCosts CostsOf(const CachePoint& holding, const std::optional<CachePoint>& open_only,
                  const std::optional<CachePoint>& both) {
  const auto added = [&](const CachePoint& point) { return point.mean_us - holding.mean_us; };
  const CachePoint& deepest = both ? *both : open_only.value();
  MissCosts costs;
  costs.overall = Ratio(added(deepest), deepest.missed());
  if (open_only) costs.open_table = Ratio(added(*open_only), open_only->missed());
  if (open_only && both)
    costs.definition = Ratio(added(*both) - *costs.open_table * both->missed(), both->loaded());
  return costs;
}

std::optional<Finding> ExplainLackOfCosts(const CostPoints& points) {
  if (!points.holding) return kNeverHeld;
  if (!points.open_only && !points.both) return kNeverMissed;
  return std::nullopt;
}

Findings ReportCosts(const CostPoints& points, const std::vector<MissCosts>& rounds,
                     Result& result) {
  const auto report = [&](const CostWords& words, MissCost cost, const CachePoint& at) {
    return ReportCost(words, EstimateOver(rounds, cost), at, result);
  };
  Finding costs =
      report(kAnyMiss, &MissCosts::overall, points.both ? *points.both : *points.open_only);
  if (!points.open_only) {
    costs.With(kCostsTogether);
  } else {
    costs.With(report(points.holds_definitions ? kOpenMissByRaising : kOpenMiss,
                      &MissCosts::open_table, *points.open_only));
    if (points.both) costs.With(report(kDefinitionMiss, &MissCosts::definition, *points.both));
  }
  return {costs,
          {kCostMethod,
           {{"active", as::Count(points.holding->active)}, {"rounds", as::Count(rounds.size())}}}};
}

void ReportCostAt(const CachePoint& point, const CostPoints& earlier, Result& result) {
  if (earlier.holding && point.missed() >= kCliff)
    result.figures.Set(kCost, CostsOf(*earlier.holding, std::nullopt, point).overall,
                       kAnyMiss.member);
}

void ConcludeCosts(const Row& row, Conclusions& conclusions) {
  const auto tables = row.Typical(kCliffTables, "open_table");
  if (!tables) return;
  const bool is_clear = row.Typical(kCostLow, kAnyMiss.member.key) > 0;
  conclusions.AddHeadline(
      row, {is_clear ? kCliffWithCost : kCliffWithoutCost,
            {{"tables", as::Count(*tables)},
             {"cost", as::Micros(row.Typical(kCost, kAnyMiss.member.key).value())}}});
}

}  // namespace mtbench
