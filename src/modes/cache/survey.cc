#include "modes/cache/survey.h"

#include <utility>

#include "modes/cache/advice.h"
#include "modes/cache/cliffs.h"
#include "modes/cache/cost_report.h"
#include "modes/cache/timetable.h"

namespace mtbench {
namespace {

constexpr auto kNeverSettled =
    WarningKind("never_steady", "the counters at {active} active tables never became steady");

class CacheSurvey {
 public:
  CacheSurvey(Trial& trial, const RowAccess& access, Duration time_per_point)
      : trial_(trial),
        access_(access),
        timetable_(time_per_point),
        limits_(trial.node().info()),
        counters_(std::make_shared<CacheCounters>(trial.node().admin(), trial.clients())) {}

  void Run() {
    const uint64_t tables = access_.UsableOf(trial_.spec());
    const uint64_t wanted = access_.active.value_or(tables);
    const std::vector<uint64_t> points = limits_.Points(tables, wanted);
    AnnounceTime(points);
    for (const uint64_t active : points) MeasurePoint(active);

    trial_.recorder().Conclude(DrawCurve(curve_));

    const std::vector<Cliff> cliffs = FindCliffs(curve_, limits_);
    for (const Cliff& cliff : cliffs) trial_.recorder().Conclude(cliff.Describe());
    if (Result* costs = MeasureCosts()) {
      for (const Cliff& cliff : cliffs)
        costs->figures.Set(kCliffTables, cliff.capacity.value_or(cliff.first_point), cliff.cache);
    }
    const CacheDemand demand{wanted, SchemasOf(wanted), trial_.node().local().DescriptorCeiling()};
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

  // Of a second window, and no mean: the first operations are far slower than the rest will be.
  double TypicalLatency(uint64_t active) {
    RunWindow(active);
    return Micros(trial_.Prepare(LoadFor(active, timetable_.window)).latency.Percentile(0.5));
  }

  void AnnounceTime(const std::vector<uint64_t>& points) {
    const LatencyRange latency{TypicalLatency(1), TypicalLatency(points.back())};
    const Duration time =
        EstimateSurvey(points, limits_, trial_.node().globals().allowed(), timetable_, latency);
    trial_.recorder().Note(
        fmt::format("Measuring the caches up to {} active tables will take about {}",
                    FormatCount(points.back()), FormatRoughSeconds(Seconds(time))));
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
    trial_.Prepare(access_.Tour(trial_, TablesToFill(active, limits_)));
    CachePoint last = RunWindow(active);
    for (size_t window = 1; window < Timetable::kMostWindows; ++window) {
      const CachePoint next = RunWindow(active);
      if (AreSteady(std::exchange(last, next), next)) return;
    }
    trial_.recorder().Warn({kNeverSettled, {{"active", as::Count(active)}}});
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
    GlobalChanges& globals = trial_.node().globals();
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
    if (plan && plan->lowers_open_cache() && !trial_.node().globals().Reserve("table_open_cache"))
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
    std::vector<MissCosts> costs;
    costs.reserve(blocks.size());
    for (const TurnBlock& block : blocks) costs.push_back(CostsOf(*plan, block));

    Result& result = trial_.topology().Record("cost", kOps.Name(access_.op), all_turns_);
    result.summarised = false;
    for (const Finding& finding : ReportCosts(*plan, costs, result))
      trial_.recorder().Conclude(finding);
    return &result;
  }

  Trial& trial_;
  const RowAccess& access_;
  Timetable timetable_;
  CacheLimits limits_;
  std::shared_ptr<CacheCounters> counters_;
  CacheCurve curve_;
  Measurement all_turns_;
  uint64_t stream_ = 0;
  uint64_t in_pool_ = 0;  // The ranks below this have been through the pool.
};

}  // namespace

void SurveyCaches(Trial& trial, const RowAccess& access, Duration time_per_point) {
  CacheSurvey(trial, access, time_per_point).Run();
}

}  // namespace mtbench
