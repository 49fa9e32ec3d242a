#include "modes/cache/cost_report.h"

#include <fmt/format.h>

#include "modes/cache/cliffs.h"
#include "mtbench/stats/intervals.h"

namespace mtbench {
namespace {

constexpr Metric kCost{"{}_cost_us", Unit::kMicros, Better::kLower, "cost of {}"};
constexpr Metric kCostLow{"{}_cost_low_us", Unit::kMicros, Better::kLower, "cost of {}, at least"};
constexpr Metric kCostHigh{"{}_cost_high_us", Unit::kMicros, Better::kLower, "cost of {}, at most"};
constexpr Metric kHit{"hit_us", Unit::kMicros, Better::kLower, "time without a miss"};
constexpr Metric kDictionaryCapacity{"dictionary_cache_tables", Unit::kCount, Better::kHigher,
                                     "tables in the dictionary cache"};

constexpr FindingKind kNeverHeld{"miss_cost_unknown", "Miss cost",
                                 "none: no point was free of misses, to compare with",
                                 Severity::kCaveat};
constexpr FindingKind kNeverMissed{"miss_cost_unknown", "Miss cost",
                                   "none: the sweep saw no misses", Severity::kCaveat,
                                   "more --tables would reach the caches' limits"};
constexpr FindingKind kTooFewMisses{"miss_cost_unknown", "Miss cost",
                                    "{what} at {active}{how}: too few missed", Severity::kCaveat,
                                    "raise --time"};
constexpr FindingKind kClearCost{"miss_cost", "Miss cost",
                                 "{what} at {active}{how}: {cost} us ({low} to {high})"};
constexpr FindingKind kCostInNoise{
    "miss_cost", "Miss cost", "{what} at {active}{how}: within the noise ({low} to {high} us)"};
constexpr FindingKind kCostsTogether{"costs_together", "", "several caches give out together",
                                     Severity::kCaveat,
                                     "--allow-set-global would tell their costs apart"};
constexpr FindingKind kLimitsTooClose{
    "costs_together", "", "the other caches give out together, or too near the last point",
    Severity::kCaveat, "more --tables, or limits further apart, would tell their costs apart"};
constexpr FindingKind kDictionaryUnknown{
    "costs_together", "",
    "the dictionary's reads do not fit max_connections, so its cost is unknown", Severity::kCaveat,
    "restart the server if that was changed, and keep other clients away"};
constexpr FindingKind kCostsWithPages{
    "costs_with_pages", "", "the costs at {active} include reading pages", Severity::kCaveat,
    "a larger innodb_buffer_pool_size would leave that out"};
constexpr FindingKind kCostMethod{
    "method", "Method",
    "added mean latency against {active} tables, which never miss, over the share that missed;\n"
    "mean and 95% interval of {rounds} blocks of short turns in random order"};

constexpr FindingKind kCliffWithCost{"table_cache_cliff", "",
                                     "The table cache gives out near {tables} active tables, and a "
                                     "miss adds {cost} to {operation} of {hit}."};
constexpr FindingKind kCliffWithDictionaryCost{
    "table_cache_cliff", "",
    "The table cache gives out near {tables} active tables, and a miss adds {cost} to {operation} "
    "of {hit}. Rereading a "
    "table from the dictionary takes {dictionary}: max_connections lets its cache hold "
    "{capacity}."};
constexpr FindingKind kCliffWithDictionary{
    "table_cache_cliff", "",
    "The table cache gives out near {tables} active tables, and a miss adds {cost} to {operation} "
    "of {hit}. That includes "
    "rereading the dictionary, whose cache max_connections sizes."};
constexpr FindingKind kCliffWithoutCost{"table_cache_cliff", "",
                                        "The table cache gives out near {tables} active tables, "
                                        "and what a miss adds is within the noise."};

struct CostWords {
  Member member;
  const char* what;
};
constexpr CostWords kAnyMiss{{"miss", "a miss"}, "per operation that missed,"};
constexpr CostWords kOpenMiss{{"open_miss", "an open-table miss"}, "an open-table miss alone,"};
constexpr CostWords kDictionaryMiss{{"dictionary_miss", "a dictionary miss"},
                                    "a dictionary miss, on top of that,"};
constexpr CostWords kDefinitionMiss{{"definition_miss", "a definition miss"},
                                    "a definition miss, on top of that,"};

const CostWords& WordsFor(Miss miss) {
  if (miss == Miss::kOpenTable) return kOpenMiss;
  return miss == Miss::kDictionary ? kDictionaryMiss : kDefinitionMiss;
}

const FindingKind& Explain(Entanglement entanglement) {
  if (entanglement == Entanglement::kNeedsSetGlobal) return kCostsTogether;
  return entanglement == Entanglement::kLimitsTooClose ? kLimitsTooClose : kDictionaryUnknown;
}

// Of one kind of miss, or of any.
std::vector<double> CostsIn(const std::vector<MissCosts>& blocks, std::optional<Miss> miss) {
  std::vector<double> costs;
  for (const MissCosts& block : blocks) {
    if (!miss && block.overall) costs.push_back(*block.overall);
    if (miss && block.apart.contains(*miss)) costs.push_back(block.apart.at(*miss));
  }
  return costs;
}

Finding ReportCost(const CostWords& words, const std::vector<double>& costs, const CacheLoad& at,
                   Result& result) {
  const std::string how =
      at.table_open_cache == 0 ? "" : fmt::format(" with table_open_cache={}", at.table_open_cache);
  std::vector<Fact> facts = {{"what", words.what}, {"active", as::Count(at.active)}, {"how", how}};
  if (costs.size() < 2) return {kTooFewMisses, facts};

  const Estimate cost = EstimateMean(costs);
  const Interval& interval = cost.interval.value();
  result.figures.Set(kCost, cost.value, words.member);
  result.figures.Set(kCostLow, interval.low, words.member);
  result.figures.Set(kCostHigh, interval.high, words.member);
  const auto micros = [](double value) { return Quantity{value, Unit::kMicros, FormatNumber}; };
  facts.insert(facts.end(), {{"cost", micros(cost.value)},
                             {"low", micros(interval.low)},
                             {"high", micros(interval.high)}});
  return Finding(interval.Holds(0) ? kCostInNoise : kClearCost, facts)
      .MarkedIf(result.machine_busy());
}

}  // namespace

Finding ExplainLackOfCosts(const CacheCurve& curve) {
  const bool never_missed = LastHolding(curve) != nullptr && curve.back().missed() < kCliff;
  return never_missed ? kNeverMissed : kNeverHeld;
}

Findings ReportCosts(const CostPlan& plan, const std::vector<MissCosts>& blocks, Result& result) {
  Finding costs = ReportCost(kAnyMiss, CostsIn(blocks, std::nullopt), plan.deepest, result);
  for (const auto& [miss, missing, holding] : plan.contrasts) {
    if (miss == Miss::kOpenTable && plan.open_includes_dictionary) continue;
    costs.With(ReportCost(WordsFor(miss), CostsIn(blocks, miss), missing, result));
  }
  if (plan.entanglement != Entanglement::kNone) costs.With(Explain(plan.entanglement));
  if (plan.reads_pages) costs.With({kCostsWithPages, {{"active", as::Count(plan.deepest.active)}}});
  double hits = 0;
  for (const MissCosts& block : blocks) hits += block.hit;
  result.figures.Set(kHit, Ratio(hits, blocks.size()));
  if (plan.dictionary) result.figures.Set(kDictionaryCapacity, plan.dictionary->capacity);
  return {costs,
          {kCostMethod,
           {{"active", as::Count(plan.holding.active)}, {"rounds", as::Count(blocks.size())}}}};
}

void ReportCostAt(const CachePoint& point, const CacheCurve& earlier, Result& result) {
  const CachePoint* holding = LastHolding(earlier);
  if (holding != nullptr && point.missed() >= kCliff)
    result.figures.Set(kCost, CostPerMiss(*holding, point), kAnyMiss.member);
}

void ConcludeCosts(const Row& row, Conclusions& conclusions) {
  const auto tables = row.Typical(kCliffTables, kOpenTableCliff.key);
  const auto cost = row.Typical(kCost, kAnyMiss.member.key);
  if (!tables || !cost) return;
  const auto is_clear = [&](const CostWords& words) {
    return row.Typical(kCostLow, words.member.key) > 0;
  };
  const auto kind = [&]() -> const FindingKind& {
    if (!is_clear(kAnyMiss)) return kCliffWithoutCost;
    if (is_clear(kDictionaryMiss)) return kCliffWithDictionaryCost;
    // A later dictionary cliff may lie beyond the point that the cost is of.
    const auto dictionary = row.Typical(kCliffTables, kDictionaryCliff.key);
    return dictionary && *dictionary < 2 * *tables ? kCliffWithDictionary : kCliffWithCost;
  };
  Finding headline(kind(), {{"tables", as::Count(*tables)},
                            {"cost", as::Micros(*cost)},
                            {"operation", row.first().unit == "insert" ? "an insert" : "a select"},
                            {"hit", as::Micros(row.Typical(kHit).value())}});
  if (const auto dictionary = row.Typical(kCost, kDictionaryMiss.member.key)) {
    headline.facts.push_back({"dictionary", as::Micros(*dictionary)});
    headline.facts.push_back({"capacity", as::Count(row.Typical(kDictionaryCapacity).value())});
  }
  const auto bound = [&](const Metric& metric) {
    return FormatNumber(row.Typical(metric, kAnyMiss.member.key).value());
  };
  conclusions.AddHeadline(row, headline).spread =
      fmt::format("The 95% interval of a miss is {} to {} us.", bound(kCostLow), bound(kCostHigh));
}

}  // namespace mtbench
