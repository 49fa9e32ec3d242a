#include <algorithm>
#include <cmath>
#include <utility>

#include "modes/all_modes.h"
#include "modes/cache/miss_costs.h"
#include "modes/shared_flags.h"

namespace mtbench {
namespace {

const auto kTimePerPointFlag = kTimeFlag.WithDefault(std::chrono::seconds(2));

constexpr Duration kWarmingWindow = std::chrono::milliseconds(200);
constexpr int kMostWarmingWindows = 50;
constexpr size_t kCostRounds = 8;

bool Agree(const CacheRates& a, const CacheRates& b) {
  const auto close = [](CacheRates::Rate x, CacheRates::Rate y) {
    return std::abs(x.value_or(0) - y.value_or(0)) <= kNoise + 0.1 * x.value_or(0);
  };
  return close(a.misses, b.misses) && close(a.definition_loads, b.definition_loads) &&
         close(a.page_reads, b.page_reads);
}

// One run of the mode: first the curve, then the costs from three points on it.
class CacheSurvey {
 public:
  CacheSurvey(Trial& trial, const RowAccess& access, Duration time)
      : trial_(trial),
        access_(access),
        time_(time),
        limits_(trial.node().info()),
        counters_(std::make_shared<CacheCounters>(trial.node().admin(), trial.clients())) {}

  void Run() {
    const uint64_t tables = access_.UsableOf(trial_.spec());
    const uint64_t wanted = access_.active.value_or(tables);
    for (const uint64_t active : limits_.Points(tables, wanted)) MeasurePoint(active);

    trial_.Conclude(DrawCurve(curve_));

    const std::vector<Cliff> cliffs = FindCliffs(curve_, limits_);
    for (const Cliff& cliff : cliffs) trial_.Conclude(cliff.Describe());
    if (Result* costs = MeasureCosts()) {
      for (const Cliff& cliff : cliffs)
        costs->figures.Set(kCliffTables, cliff.capacity.value_or(cliff.first_point), cliff.cache);
    }
    trial_.Conclude(limits_.AdviceFor(wanted, trial_.node().local().DescriptorCeiling()));
  }

 private:
  CachePoint PointOf(uint64_t active, const Measurement& measured) const {
    return {active, measured.PerSecond(),
            Ratio(Micros(measured.latency.total()), measured.operations),
            counters_->RatesOver(measured.operations)};
  }

  Phase LoadFor(uint64_t active, Duration duration) {
    Phase phase = access_.Over(trial_, active, ++stream_);
    phase.lead.schedule.duration = duration;
    phase.observers.push_back(counters_);
    return phase;
  }

  // Uses each table once, for as long as the buffer pool has room. Random choices would take many
  // times as long to reach them all, and meanwhile the page reads would look steady.
  void FillPool(uint64_t active) {
    constexpr uint64_t kTablesAtOnce = 5000;
    while (in_pool_ < active &&
           !limits_.PoolIsFull(
               ReadGlobalStatus(trial_.node().admin()).Number("Innodb_buffer_pool_pages_free"))) {
      const uint64_t end = std::min(active, in_pool_ + kTablesAtOnce);
      trial_.Prepare(access_.Pass(trial_, std::exchange(in_pool_, end), end));
    }
  }

  // Fills the caches, then runs until two windows in a row agree.
  void Warm(uint64_t active) {
    FillPool(active);
    trial_.Prepare(access_.Tour(trial_, std::min(active, 2 * limits_.definitions)));
    std::optional<CacheRates> last;
    for (int window = 0; window < kMostWarmingWindows; ++window) {
      const CacheRates rates =
          PointOf(active, trial_.Prepare(LoadFor(active, kWarmingWindow))).rates;
      if (last && Agree(*last, rates)) return;
      last = rates;
    }
    trial_.Warn(
        fmt::format("the counters at {} active tables never became steady", FormatCount(active)));
  }

  void MeasurePoint(uint64_t active) {
    Warm(active);
    Phase phase = LoadFor(active, time_);
    phase.labels = {{"active", std::to_string(active)}};
    Result& result = trial_.Measure(phase);
    result.summarised = false;
    CachePoint point = PointOf(active, result.measurement);
    point.machine_busy = result.machine_busy();
    ReportCostAt(point, CostPoints(curve_), result);
    curve_.push_back(point);
  }

  // Measures a point afresh, with the definition cache made large enough for it if
  // `hold_definitions`.
  CachePoint Revisit(uint64_t active, bool hold_definitions, Measurement& total) {
    const size_t earlier_changes = trial_.node().globals().count();
    if (hold_definitions) trial_.node().globals().Set("table_definition_cache", 2 * active);
    Warm(active);
    const Measurement measured = trial_.Prepare(LoadFor(active, time_ / 4));
    trial_.node().globals().Undo(earlier_changes);
    total.Append(measured);
    return PointOf(active, measured);
  }

  // Goes round the three points several times, so that drift hits them alike.
  Result* MeasureCosts() {
    CostPoints points(curve_);
    if (const auto lack = ExplainLackOfCosts(points)) {
      trial_.Conclude(*lack);
      return nullptr;
    }
    points.holds_definitions =
        !points.open_only && trial_.node().globals().Reserve("table_definition_cache");
    if (points.holds_definitions) points.open_only = points.both;

    Measurement total;
    const auto again = [&](const std::optional<CachePoint>& point, bool hold) {
      return point ? std::optional(Revisit(point->active, hold, total)) : std::nullopt;
    };
    std::vector<MissCosts> rounds;
    for (size_t round = 0; round < kCostRounds; ++round) {
      const auto holding = again(points.holding, false);
      const auto open_only = again(points.open_only, points.holds_definitions);
      rounds.push_back(CostsOf(*holding, open_only, again(points.both, false)));
    }

    Result& result = trial_.Record("cost", kOps.Name(access_.op), total);
    result.summarised = false;
    for (const Finding& finding : ReportCosts(points, rounds, result)) trial_.Conclude(finding);
    return &result;
  }

  Trial& trial_;
  const RowAccess& access_;
  Duration time_;
  CacheLimits limits_;
  std::shared_ptr<CacheCounters> counters_;
  CacheCurve curve_;
  uint64_t stream_ = 0;
  uint64_t in_pool_ = 0;  // The ranks below this have been through the pool.
};

class Cache : public Workload {
 public:
  explicit Cache(const Arguments& arguments)
      : access_(ReadRowAccess(arguments)), time_(arguments.Get(kTimePerPointFlag)) {}

  Needs needs() const override {
    return {.privileges = access_.Privileges(),
            .sized_by_server = true,
            .writes = access_.op == Op::kInsert};
  }

  void Check(const CatalogSpec& spec, const Prospect& /*prospect*/) const override {
    CatalogRows(spec).ExplainUnfit(access_.use());
  }

  void Furnish(Trial& trial) const override {
    access_.Furnish(trial);
    access_.SeedRows(trial, access_.UsableOf(trial.spec()), std::nullopt);
  }

  void Run(Trial& trial) const override { CacheSurvey(trial, access_, time_).Run(); }

  std::vector<std::string> SampleSql(const CatalogSpec& spec,
                                     const ServerInfo& /*server*/) const override {
    return {access_.SampleSql(spec)};
  }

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

Mode CacheMode() {
  return {.name = "cache",
          .summary = "Find where each table cache gives out, and what a miss costs",
          .default_threads = 1,
          .flags = {&kTimePerPointFlag, &kOpFlag, &kActiveFlag, &kPlacementFlag},
          .make = Make<Cache>,
          .conclude_row = ConcludeCosts};
}

}  // namespace mtbench
