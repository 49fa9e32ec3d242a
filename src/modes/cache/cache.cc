#include "modes/cache/cache.h"

#include "mtbench/modes/shared_flags.h"

namespace mtbench {
namespace {

constexpr Duration kShortestWindow = 40ms;
constexpr Duration kLongestWindow = 200ms;
// The kernel counts CPU time in ticks. In a shorter turn their rounding looks like a busy machine.
constexpr Duration kShortestTurn = 40ms;

// How long each part of a survey goes on.
struct Timetable {
  // Neighbouring turns meet the same noise, so only whole blocks count as independent.
  static constexpr size_t kBlocks = 8;
  static constexpr size_t kRoundsPerBlock = 3;
  static constexpr size_t kMostWindows = 10;

  explicit Timetable(Duration time_per_point)
      : point(time_per_point),
        window(std::clamp(point / 10, kShortestWindow, kLongestWindow)),
        turn(std::max(point / 20, kShortestTurn)) {}

  Duration point;
  Duration window;  // Of warming.
  Duration turn;
};

// How many tables to go through, so that the caches hold none but those of `active`.
uint64_t TablesToFill(uint64_t active, const CacheLimits& limits) {
  return std::min(active, limits.largest() * 5 / 4);
}

std::vector<CacheLoad> InRandomOrder(std::vector<CacheLoad> loads, Random& random) {
  for (size_t left = loads.size(); left > 1; --left)
    std::swap(loads[left - 1], loads[random.Below(left)]);
  return loads;
}

constexpr auto kNeverSettled =
    WarningKind("never_steady", "the counters at {active} active tables never became steady");

// One run of the mode: first the curve, then the costs from a few loads that take turns.
class CacheSurvey {
 public:
  CacheSurvey(Trial& trial, const RowAccess& access, Duration time_per_point)
      : trial_(trial),
        access_(access),
        timetable_(time_per_point),
        counters_(std::make_shared<CacheCounters>(trial.server().admin(), trial.clients())) {}

  void Run() {
    const uint64_t tables = access_.UsableOf(trial_.spec());
    const uint64_t wanted = access_.active.value_or(tables);
    const std::vector<uint64_t> points = limits_.Points(tables, wanted);
    for (const uint64_t active : points) {
      trial_.recorder().Note(fmt::format("Point {} of {}: {} active", curve_.size() + 1,
                                         points.size(), FormatCountOf(active, "table")));
      MeasurePoint(active);
    }

    trial_.recorder().Conclude(DrawCurve(curve_));

    const std::vector<Cliff> cliffs = FindCliffs(curve_, limits_);
    for (const Cliff& cliff : cliffs) trial_.recorder().Conclude(cliff.Describe());
    if (Result* costs = MeasureCosts()) {
      for (const Cliff& cliff : cliffs)
        costs->figures.Set(kCliffTables, cliff.capacity.value_or(cliff.first_point), cliff.cache);
    }
    const CacheDemand demand{wanted, SchemasOf(wanted),
                             trial_.server().local().DescriptorCeiling()};
    const Finding advice = AdviseOnCaches(demand, curve_, limits_);
    trial_.recorder().Conclude(advice);
    if (const std::optional<Action> action = AsAction(advice)) trial_.recorder().Advise(*action);
  }

 private:
  uint64_t SchemasOf(uint64_t active) const {
    const CatalogSpec& spec = trial_.spec();
    const uint64_t packed = spec.SchemaOf(active - 1) + 1;
    if (access_.placement == Placement::kPacked) return packed;
    return std::max(packed, std::min(active, spec.schemas()));
  }

  CachePoint PointOf(uint64_t active, const Measurement& measured) const {
    return {.active = active,
            .operations = measured.operations,
            .per_second = measured.PerSecond(),
            .mean_us = Ratio(Micros(measured.latency.total()), measured.operations),
            .rates = counters_->RatesOver(measured.operations)};
  }

  Phase LoadFor(uint64_t active, Duration duration) {
    Phase phase = access_.Over(trial_, active, ++stream_);
    phase.lead.schedule.duration = duration;
    phase.observers.push_back(counters_);
    return phase;
  }

  CachePoint RunWindow(uint64_t active) {
    return PointOf(active, trial_.Prepare(LoadFor(active, timetable_.window)));
  }

  // Uses each table once, for as long as the buffer pool has room. Random choices would take many
  // times as long to reach them all, and meanwhile the page reads would look steady.
  void FillPool(uint64_t active) {
    constexpr uint64_t kTablesAtOnce = 5000;
    while (in_pool_ < active &&
           !limits_.PoolIsFull(
               ReadGlobalStatus(trial_.server().admin()).Number("Innodb_buffer_pool_pages_free"))) {
      const uint64_t end = std::min(active, in_pool_ + kTablesAtOnce);
      trial_.Prepare(access_.Pass(trial_, std::exchange(in_pool_, end), end));
    }
  }

  // Fills the caches, then runs until two windows in a row agree.
  void Warm(uint64_t active) {
    FillPool(active);
    trial_.Prepare(access_.Tour(trial_, TablesToFill(active, limits_)));
    CachePoint last = RunWindow(active);
    for (size_t window = 1; window < Timetable::kMostWindows; ++window) {
      const CachePoint next = RunWindow(active);
      if (AreSteady(std::exchange(last, next), next)) return;
    }
    trial_.recorder().Warn(kNeverSettled("active"_a = active));
  }

  void MeasurePoint(uint64_t active) {
    Warm(active);
    Phase phase = LoadFor(active, timetable_.point);
    phase.labels = {{"active", std::to_string(active)}};
    Result& result = trial_.Measure(phase);
    result.summarised = false;
    CachePoint point = PointOf(active, result.measurement);
    point.machine_busy = result.machine_busy();
    ReportCostAt(point, curve_, result);
    curve_.push_back(point);
  }

  CachePoint TakeTurn(const CacheLoad& load, bool needs_tour) {
    GlobalChanges& globals = trial_.server().globals();
    const size_t earlier_changes = globals.count();
    if (load.table_open_cache != 0) globals.Set("table_open_cache", load.table_open_cache);
    if (needs_tour) trial_.Prepare(access_.Tour(trial_, load.active));
    const Measurement measured = trial_.Prepare(LoadFor(load.active, timetable_.turn));
    globals.Undo(earlier_changes);
    all_turns_.Append(measured);
    return PointOf(load.active, measured);
  }

  // Short turns in random order, so that the machine's noise hits the loads alike.
  void Alternate(const std::vector<CacheLoad>& group, std::vector<TurnBlock>& blocks) {
    Random random(trial_.setup().seed, ++stream_);
    Warm(group.back().active);
    for (TurnBlock& block : blocks) {
      for (size_t round = 0; round < Timetable::kRoundsPerBlock; ++round) {
        for (const CacheLoad& load : InRandomOrder(group, random))
          block[load].push_back(TakeTurn(load, NeedsTour(load, group)));
      }
    }
  }

  // Reserves the setting only if the plan needs it, so as not to keep it from another run.
  std::optional<CostPlan> ChoosePlan() {
    std::optional<CostPlan> plan = PlanCosts(curve_, limits_, true);
    if (plan && plan->lowers_open_cache() && !trial_.server().globals().Reserve("table_open_cache"))
      return PlanCosts(curve_, limits_, false);
    return plan;
  }

  Result* MeasureCosts() {
    const std::optional<CostPlan> plan = ChoosePlan();
    if (!plan) {
      trial_.recorder().Conclude(ExplainLackOfCosts(curve_));
      return nullptr;
    }
    std::vector<TurnBlock> blocks(Timetable::kBlocks);
    for (const std::vector<CacheLoad>& group : plan->Groups()) Alternate(group, blocks);
    std::vector<MissCosts> costs =
        Map(blocks, [&](const TurnBlock& block) { return CostsOf(*plan, block); });

    Result& result = trial_.topology().Record("cost", kOps.Name(access_.op), all_turns_);
    result.summarised = false;
    Extend(trial_.recorder().report.findings, ReportCosts(*plan, costs, result));
    return &result;
  }

  Trial& trial_;
  const RowAccess& access_;
  Timetable timetable_;
  CacheLimits limits_{trial_.server().info()};
  std::shared_ptr<CacheCounters> counters_;
  CacheCurve curve_;
  Measurement all_turns_;
  uint64_t stream_ = 0;
  uint64_t in_pool_ = 0;  // The ranks below this have been through the pool.
};

const auto kTimePerPointFlag = kTimeFlag.WithDefault(2s);

constexpr int kUsualPoints = 25;  // With the turns that give the cost of a miss.

class Cache : public OneTrial {
 public:
  explicit Cache(const Arguments& arguments)
      : access_(ReadRowAccess(arguments)), time_(arguments.Get(kTimePerPointFlag)) {}

  Needs needs() const override {
    Needs needs = access_.needs();
    needs.effort = {kUsualPoints * time_};
    return needs;
  }

  StrategyTraits traits() const override { return {.sized_by_server = true, .is_search = true}; }

  void Check(const CatalogSpec& spec, const ServerFacts& /*facts*/) const override {
    CatalogRows(spec).ExplainUnfit(access_.use());
  }

  void Prepare(Trial& trial) const override {
    BuildCatalog(trial);
    access_.ProvideRows(trial);
    access_.SeedRows(trial, access_.UsableOf(trial.spec()), std::nullopt);
  }

  void Measure(Trial& trial) const override { CacheSurvey(trial, access_, time_).Run(); }

  Strings SampleSql(const CatalogSpec& spec) const override { return {access_.SampleSql(spec)}; }

  Labels RowLabels(const CatalogSpec& /*spec*/) const override {
    return {{"op", kOps.Name(access_.op)}};
  }

  // Enough to get well past both table caches, unless that would take very long to build.
  uint64_t DefaultTables(const ServerInfo* server) const override {
    if (server == nullptr) return kDefaultTables;
    return std::clamp<uint64_t>(2 * CacheLimits(*server).definitions, kDefaultTables, 20'000);
  }

 private:
  RowAccess access_;
  Duration time_;
};

}  // namespace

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

Mode CacheMode() {
  return {.name = "cache",
          .summary = "Find where each table cache gives out, and what a miss costs",
          .default_threads = 1,
          .flags = {&kTimePerPointFlag, &kOpFlag, &kActiveFlag, &kPlacementFlag},
          .in_checkup = {{kTimeFlag, 500ms}},
          .make = Make<Cache>,
          .conclude_row = ConcludeCosts};
}

}  // namespace mtbench
