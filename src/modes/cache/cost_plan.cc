#include "modes/cache/cost_plan.h"

#include <array>
#include <set>

namespace mtbench {
namespace {

constexpr std::array kAllMisses = {Miss::kOpenTable, Miss::kDictionary, Miss::kDefinition};

// The holding load goes through its tables before each turn, so it must not have too many.
constexpr uint64_t kMostHoldingTables = 2000;
// Once this share misses, larger sets only add other causes, and take longer to warm.
constexpr double kAmpleShare = 0.4;

bool HasContrast(const CostPlan& plan, Miss miss) {
  return std::ranges::count(plan.contrasts, miss, &Contrast::miss) > 0;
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

const CachePoint* LastHolding(const CacheCurve& curve, uint64_t most) {
  const CachePoint* last = nullptr;
  for (const CachePoint& point : curve) {
    if (point.rates.misses && point.missed() < kNoise && point.active <= most) last = &point;
  }
  return last;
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

}  // namespace mtbench
