#include <set>

#include "modes/cache/cache.h"

namespace mtbench {
namespace {

constexpr std::array kAllMisses = {Miss::kOpenTable, Miss::kDictionary, Miss::kDefinition};

// The holding load goes through its tables before each turn, so it must not have too many.
constexpr uint64_t kMostHoldingTables = 2000;
// Once this share misses, larger sets only add other causes, and take longer to warm.
constexpr double kAmpleShare = 0.4;

bool HasContrast(const CostPlan& plan, Miss miss) {
  return Includes(plan.contrasts, miss, &Contrast::miss);
}

// Whether `point` has enough of `miss` to spoil the cost of another kind.
bool Shows(const CostPlan& plan, Miss miss, const CachePoint& point) {
  if (miss == Miss::kDictionary && point.reads_dictionary()) return true;
  return plan.ShareOf(miss, point) >= kNoise;
}

// Of the points that are `fit`, the first with an ample share of `miss`, or else the last with any.
template <typename Predicate>
const CachePoint* BestFor(const CostPlan& plan, Miss miss, const CacheCurve& curve, Predicate fit) {
  const CachePoint* best = nullptr;
  for (const CachePoint& point : curve) {
    if (plan.ShareOf(miss, point) < kCliff || !fit(point)) continue;
    best = &point;
    if (plan.ShareOf(miss, point) >= kAmpleShare) break;
  }
  return best;
}

// Adds a contrast for `miss`, if at some point it is the only kind that has none yet.
void Isolate(Miss miss, const CacheCurve& curve, CostPlan& plan) {
  const auto is_alone = [&](const CachePoint& point) {
    return std::ranges::all_of(kAllMisses, [&](Miss other) {
      return other == miss || HasContrast(plan, other) || !Shows(plan, other, point);
    });
  };
  if (HasContrast(plan, miss)) return;
  if (const CachePoint* point = BestFor(plan, miss, curve, is_alone))
    plan.contrasts.push_back({miss, {point->active}, plan.holding});
}

// A set that fits the other caches with room to spare, with a quarter of it open and with all.
Contrast ByLoweringOpenCache(uint64_t holding, const CacheLimits& limits) {
  const uint64_t room =
      std::min(limits.table_definition_cache, limits.dictionary.value_or(UINT64_MAX));
  const uint64_t active = std::max<uint64_t>(2, std::min(holding, room * 2 / 3));
  return {Miss::kOpenTable,
          {active, limits.OpenCacheFor((active + 3) / 4, limits.instances)},
          {active, limits.table_open_cache}};
}

// Where every open-table miss rereads the dictionary, a definition miss still has a cost on top of
// the two together.
void IsolateDefinitionsOnly(const CacheCurve& curve, CostPlan& plan) {
  plan.dictionary.reset();
  const CachePoint* both = BestFor(plan, Miss::kOpenTable, curve, [](const CachePoint& point) {
    return point.reads_dictionary() && point.loaded() < kNoise;
  });
  const CachePoint* all = BestFor(plan, Miss::kDefinition, curve,
                                  [](const CachePoint& point) { return point.reads_dictionary(); });
  if (both == nullptr || all == nullptr) return;
  plan.open_includes_dictionary = true;
  plan.contrasts = {{Miss::kOpenTable, {both->active}, plan.holding},
                    {Miss::kDefinition, {all->active}, plan.holding}};
}

// As far as any contrast goes, and to where definitions miss, or else to the end of the curve.
const CachePoint& Deepest(const CostPlan& plan, const CacheCurve& curve) {
  const CachePoint* point =
      BestFor(plan, Miss::kDefinition, curve, [](const CachePoint& /*point*/) { return true; });
  uint64_t active = (point != nullptr ? *point : curve.back()).active;
  for (const Contrast& contrast : plan.contrasts)
    active = std::max(active, contrast.missing.active);
  return *std::ranges::lower_bound(curve, active, {}, &CachePoint::active);
}

// The last point that is free of misses, among those of up to `most` tables. Null if there is none.
const CachePoint* LastHolding(const CacheCurve& curve, uint64_t most = UINT64_MAX) {
  const CachePoint* last = nullptr;
  for (const CachePoint& point : curve) {
    if (point.rates.misses && point.missed() < kNoise && point.active <= most) last = &point;
  }
  return last;
}

// The turns of one load as one point, with what the costs need.
CachePoint Pooled(const std::vector<CachePoint>& turns) {
  CachePoint all{.operations = SumOf(turns, &CachePoint::operations)};
  for (const CachePoint& turn : turns) {
    const double weight = Ratio(turn.operations, all.operations);
    all.mean_us += weight * turn.mean_us;
    for (const auto rate :
         {&CacheRates::misses, &CacheRates::definition_loads, &CacheRates::dictionary_reads})
      all.rates.*rate = (all.rates.*rate).value_or(0) + weight * (turn.rates.*rate).value_or(0);
  }
  return all;
}

// What `missing` adds to `holding`, for each operation that missed.
std::optional<double> CostPerMiss(const CachePoint& holding, const CachePoint& missing) {
  const double share = missing.missed() - holding.missed();
  if (share < kNoise) return std::nullopt;
  return (missing.mean_us - holding.mean_us) / share;
}

constexpr Metric kCost{"{}_cost_us", kMicros, kLower, "cost of {}"};
constexpr Metric kCostLow{"{}_cost_low_us", kMicros, kLower, "cost of {}, at least"};
constexpr Metric kCostHigh{"{}_cost_high_us", kMicros, kLower, "cost of {}, at most"};
constexpr Metric kHit{"hit_us", kMicros, kLower, "time without a miss"};
constexpr Metric kDictionaryCapacity{"dictionary_cache_tables", kCount, kHigher,
                                     "tables in the dictionary cache"};

constexpr auto kNeverHeld = CaveatKind("miss_cost_unknown", "Miss cost",
                                       "none: no point was free of misses, to compare with");
constexpr auto kNeverMissed =
    CaveatKind("miss_cost_unknown", "Miss cost", "none: the sweep saw no misses",
               "more --tables would reach the caches' limits");
constexpr auto kTooFewMisses = CaveatKind(
    "miss_cost_unknown", "Miss cost", "{what} at {active}{how}: too few missed", "raise --time");
constexpr FindingKind kClearCost{"miss_cost", "Miss cost",
                                 "{what} at {active}{how}: {cost} us ({low} to {high})"};
constexpr FindingKind kCostInNoise{
    "miss_cost", "Miss cost", "{what} at {active}{how}: within the noise ({low} to {high} us)"};
constexpr auto kCostsTogether = CaveatKind("costs_together", "", "several caches give out together",
                                           "--allow-set-global would tell their costs apart");
constexpr auto kLimitsTooClose = CaveatKind(
    "costs_together", "", "the other caches give out together, or too near the last point",
    "more --tables, or limits further apart, would tell their costs apart");
constexpr auto kDictionaryUnknown =
    CaveatKind("costs_together", "",
               "the dictionary's reads do not fit max_connections, so its cost is unknown",
               "restart the server if that was changed, and keep other clients away");
constexpr auto kCostsWithPages =
    CaveatKind("costs_with_pages", "", "the costs at {active} include reading pages",
               "a larger innodb_buffer_pool_size would leave that out");
constexpr FindingKind kCostMethod{
    "method", "Method",
    "added mean latency against {active} tables, which never miss, over the share that missed;\n"
    "mean and 95% interval of {rounds} blocks of short turns in random order"};

constexpr FindingKind kCliffWithCost{
    "table_cache_cliff", "",
    "The table cache gives out near {tables} active tables, and a miss adds {cost} to {operation} "
    "of {hit}.[ Rereading a table from the dictionary takes {dictionary}: max_connections lets its "
    "cache hold {capacity}.][ That includes rereading the {reread}, whose cache max_connections "
    "sizes.]"};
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
  return Finding(interval.Holds(0) ? kCostInNoise : kClearCost, facts)
      .With("cost", cost, micros)
      .MarkedIf(result.machine_busy());
}

}  // namespace

double CostPlan::ShareOf(Miss miss, const CachePoint& point) const {
  if (miss == Miss::kDictionary) return dictionary ? dictionary->MissedAt(point) : 0;
  return miss == Miss::kOpenTable ? point.missed() : point.loaded();
}

// Changing table_open_cache empties the cache, and a miss with nothing to evict is too cheap. So
// the loads that change it keep to themselves.
std::vector<std::vector<CacheLoad>> CostPlan::Groups() const {
  std::set<CacheLoad> plain = {holding, deepest};
  std::vector<std::vector<CacheLoad>> groups;
  for (const Contrast& contrast : contrasts) {
    if (contrast.missing.table_open_cache == 0) {
      plain.insert(contrast.missing);
    } else {
      groups.push_back({contrast.missing, contrast.holding});
    }
  }
  groups.emplace_back(plain.begin(), plain.end());
  return groups;
}

std::optional<CostPlan> PlanCosts(const CacheCurve& curve, const CacheLimits& limits,
                                  bool may_set_global) {
  const CachePoint* holding = LastHolding(curve, kMostHoldingTables);
  if (holding == nullptr || curve.back().missed() < kCliff) return std::nullopt;

  CostPlan plan{.holding = {holding->active}, .dictionary = FitDictionary(curve, limits)};
  const bool is_dictionary_unknown = limits.dictionary && !plan.dictionary;
  Isolate(Miss::kOpenTable, curve, plan);
  if (plan.contrasts.empty() && may_set_global && !is_dictionary_unknown)
    plan.contrasts.push_back(ByLoweringOpenCache(holding->active, limits));

  if (plan.contrasts.empty()) {
    plan.entanglement = Entanglement::kNeedsSetGlobal;
    IsolateDefinitionsOnly(curve, plan);
  } else {
    // Either of these caches may be the first to give out.
    for (const Miss miss : {Miss::kDictionary, Miss::kDefinition, Miss::kDictionary})
      Isolate(miss, curve, plan);
    for (const Miss miss : kAllMisses) {
      if (!HasContrast(plan, miss) && Shows(plan, miss, curve.back()))
        plan.entanglement = Entanglement::kLimitsTooClose;
    }
  }
  if (is_dictionary_unknown) plan.entanglement = Entanglement::kDictionaryUnknown;

  const CachePoint& deepest = Deepest(plan, curve);
  plan.deepest = {deepest.active};
  plan.reads_pages = deepest.EvictsPages(limits);
  return plan;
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
  if (plan.reads_pages) costs.With(kCostsWithPages("active"_a = plan.deepest.active));
  result.figures.Set(kHit, Mean(Map(blocks, &MissCosts::hit)));
  if (plan.dictionary) result.figures.Set(kDictionaryCapacity, plan.dictionary->capacity);
  return {costs, kCostMethod("active"_a = plan.holding.active, "rounds"_a = blocks.size())};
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
  // A later dictionary cliff may lie beyond the point that the cost is of.
  const bool is_near =
      row.Typical(kCliffTables, kDictionaryCliff.key).value_or(HUGE_VAL) < 2 * *tables;
  const bool is_apart = is_clear(kDictionaryMiss);
  const Finding headline = (is_clear(kAnyMiss) ? kCliffWithCost : kCliffWithoutCost)(
      "tables"_a = as::Count(*tables), "cost"_a = as::Micros(*cost),
      "operation"_a = row.first().unit == "insert" ? "an insert" : "a select",
      "hit"_a = row.Usual(kHit),
      "dictionary"_a = is_apart ? row.Usual(kCost, kDictionaryMiss.member.key) : "",
      "capacity"_a = row.Usual(kDictionaryCapacity),
      "reread"_a = is_near && !is_apart ? "dictionary" : "");

  const auto bound = [&](const Metric& metric) {
    return FormatNumber(row.Typical(metric, kAnyMiss.member.key).value());
  };
  conclusions.AddHeadline(row, headline).spread =
      fmt::format("The 95% interval of a miss is {} to {} us.", bound(kCostLow), bound(kCostHigh));
}

}  // namespace mtbench
