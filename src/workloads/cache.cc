#include <algorithm>
#include <cmath>

#include "mtbench/base/statistics.h"
#include "mtbench/workloads/cache_curve.h"
#include "mtbench/workloads/creation.h"
#include "mtbench/workloads/row_access.h"
#include "mtbench/workloads/shared_flags.h"

namespace mtbench {
namespace {

constexpr Duration kWarmingWindow = std::chrono::milliseconds(200);
constexpr int kMostWarmingWindows = 50;
constexpr size_t kCostRounds = 8;

using MissCost = std::optional<double> MissCosts::*;

bool Agree(const CacheRates& a, const CacheRates& b) {
  const auto close = [](CacheRates::Rate x, CacheRates::Rate y) {
    return std::abs(x.value_or(0) - y.value_or(0)) <= kNoise + 0.1 * x.value_or(0);
  };
  return close(a.misses, b.misses) && close(a.definition_loads, b.definition_loads) &&
         close(a.page_reads, b.page_reads);
}

// One run of the mode: first the curve, then the costs from three points on it.
class Sweep {
 public:
  Sweep(Bench& bench, const RowAccess& access, Duration time)
      : bench_(bench),
        access_(access),
        time_(time),
        limits_(bench.server()),
        counters_(std::make_shared<CacheCounters>(bench.admin(), bench.clients())) {}

  void Run() {
    const uint64_t tables = bench_.spec().tables;
    const uint64_t wanted = access_.active.value_or(tables);
    access_.SeedRows(bench_, tables);
    for (const uint64_t active : limits_.Points(tables, wanted)) MeasurePoint(active);

    bench_.Conclude({"Curve", DrawCurve(curve_)});
    const std::vector<Cliff> cliffs = FindCliffs(curve_, limits_);
    for (const Cliff& cliff : cliffs) {
      const std::string where = cliff.capacity ? "near " + FormatCount(*cliff.capacity)
                                               : "by " + FormatCount(cliff.first_point);
      bench_.Conclude(
          {"Cliff", fmt::format("{}, {} tables; per operation at {}:\n  {}", cliff.cache, where,
                                FormatCount(cliff.first_point), cliff.evidence)});
    }
    if (Result* costs = MeasureCosts()) {
      for (const Cliff& cliff : cliffs) {
        costs->counters[cliff.key + "_cliff_tables"] =
            static_cast<double>(cliff.capacity.value_or(cliff.first_point));
      }
    }
    bench_.Conclude({"Advice", limits_.AdviceFor(wanted, bench_.local().DescriptorCeiling())});
  }

 private:
  CachePoint PointOf(uint64_t active, const Measurement& measured) const {
    return {active, measured.PerSecond(),
            Ratio(Micros(measured.latency.total()), measured.operations),
            counters_->RatesOver(measured.operations)};
  }

  Phase LoadFor(uint64_t active, Duration duration) {
    Phase phase = access_.Over(bench_, active, ++stream_);
    phase.schedule.duration = duration;
    phase.observers = {counters_};
    return phase;
  }

  // Uses each table once, for as long as the buffer pool has room. Random choices would take many
  // times as long to reach them all, and meanwhile the page reads would look steady.
  void FillPool(uint64_t active) {
    constexpr uint64_t kTablesAtOnce = 5000;
    while (in_pool_ < active &&
           !limits_.PoolIsFull(
               ReadGlobalStatus(bench_.admin()).Number("Innodb_buffer_pool_pages_free"))) {
      const uint64_t end = std::min(active, in_pool_ + kTablesAtOnce);
      bench_.Prepare(access_.Pass(bench_, std::exchange(in_pool_, end), end));
    }
  }

  // Fills the caches, then runs until two windows in a row agree.
  void Warm(uint64_t active) {
    FillPool(active);
    bench_.Prepare(access_.Tour(bench_, std::min(active, 2 * limits_.definitions)));
    std::optional<CacheRates> last;
    for (int window = 0; window < kMostWarmingWindows; ++window) {
      const CacheRates rates =
          PointOf(active, bench_.Prepare(LoadFor(active, kWarmingWindow))).rates;
      if (last && Agree(*last, rates)) return;
      last = rates;
    }
    bench_.Warn(
        fmt::format("the counters at {} active tables never became steady", FormatCount(active)));
  }

  void MeasurePoint(uint64_t active) {
    Warm(active);
    Phase phase = LoadFor(active, time_);
    phase.labels = {{"active", std::to_string(active)}};
    Result& result = bench_.Measure(phase);
    result.summarised = false;
    CachePoint point = PointOf(active, result.measurement);
    point.machine_busy = result.machine_busy();
    if (const auto holding = Holding(); holding && point.missed() >= kCliff) {
      result.counters["miss_cost_us"] = *CostsOf(*holding, std::nullopt, point).overall;
    }
    curve_.push_back(point);
  }

  std::optional<CachePoint> LastThat(const std::function<bool(const CachePoint&)>& fits) const {
    const auto found = std::find_if(curve_.rbegin(), curve_.rend(), fits);
    return found == curve_.rend() ? std::nullopt : std::optional(*found);
  }

  std::optional<CachePoint> Holding() const {
    return LastThat(
        [](const CachePoint& point) { return point.rates.misses && point.missed() < kNoise; });
  }

  // The first point at which many definitions miss, or failing that the last at which any do.
  std::optional<CachePoint> MissingBoth() const {
    const auto many = std::find_if(curve_.begin(), curve_.end(),
                                   [](const CachePoint& point) { return point.loaded() >= 0.4; });
    if (many != curve_.end()) return *many;
    return LastThat([](const CachePoint& point) { return point.loaded() >= kCliff; });
  }

  // Measures a point afresh, with the definition cache made large enough for it if
  // `hold_definitions`.
  CachePoint Revisit(uint64_t active, bool hold_definitions, Measurement& total) {
    const size_t earlier_changes = bench_.globals().count();
    if (hold_definitions) bench_.globals().Set("table_definition_cache", 2 * active);
    Warm(active);
    const Measurement measured = bench_.Prepare(LoadFor(active, time_ / 4));
    bench_.globals().Undo(earlier_changes);
    total.Append(measured);
    return PointOf(active, measured);
  }

  // Goes round the three points several times, so that drift hits them alike.
  Result* MeasureCosts() {
    const auto holding = Holding();
    const auto both = MissingBoth();
    auto open_only = LastThat([](const CachePoint& point) {
      return point.missed() >= kCliff && point.loaded() < kNoise;
    });
    if (!holding || (!open_only && !both)) {
      bench_.Conclude(
          {"Miss cost",
           holding ? "none: the sweep saw no misses; more --tables would reach the caches' limits"
                   : "none: no point was free of misses, to compare with"});
      return nullptr;
    }
    const bool hold_definitions = !open_only && bench_.globals().Reserve("table_definition_cache");
    if (hold_definitions) open_only = both;

    Measurement total;
    std::vector<MissCosts> rounds;
    for (size_t round = 0; round < kCostRounds; ++round) {
      const auto again = [&](const std::optional<CachePoint>& point, bool hold) {
        return point ? std::optional(Revisit(point->active, hold, total)) : std::nullopt;
      };
      const auto first = again(holding, false);
      const auto second = again(open_only, hold_definitions);
      rounds.push_back(CostsOf(*first, second, again(both, false)));
    }

    Result& result = bench_.Record({.name = "cost", .unit = kOps.Name(access_.op)}, total);
    result.summarised = false;
    const auto size = [](const std::optional<CachePoint>& point) {
      return FormatCount(point->active);
    };
    std::string text =
        fmt::format("per operation that missed, at {}: {}", size(both ? both : open_only),
                    ReportCost(result, rounds, &MissCosts::overall, "miss_cost"));
    if (open_only) {
      text += fmt::format("\nan open-table miss alone, at {}{}: {}", size(open_only),
                          hold_definitions ? " with table_definition_cache raised" : "",
                          ReportCost(result, rounds, &MissCosts::open_table, "open_miss_cost"));
    } else {
      text += "\nboth caches give out together; --allow-set-global would tell their costs apart";
    }
    if (open_only && both) {
      text += "\na definition miss, on top of that: " +
              ReportCost(result, rounds, &MissCosts::definition, "definition_miss_cost");
    }
    bench_.Conclude({"Miss cost", text});
    bench_.Conclude(
        {"Method",
         fmt::format(
             "added mean latency against {} tables, which never miss, over the share that missed;\n"
             "mean and 95% interval of {} interleaved rounds",
             size(holding), kCostRounds)});
    return &result;
  }

  static std::string ReportCost(Result& result, const std::vector<MissCosts>& rounds, MissCost cost,
                                const std::string& counter) {
    std::vector<double> values;
    values.reserve(rounds.size());
    for (const MissCosts& round : rounds) values.push_back((round.*cost).value());
    const Estimate estimate = EstimateMean(values);
    result.counters[counter + "_us"] = estimate.value;
    result.counters[counter + "_low_us"] = estimate.low;
    result.counters[counter + "_high_us"] = estimate.high;
    return DescribeCost(estimate).append(BusyMark(result.machine_busy()));
  }

  Bench& bench_;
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
      : access_(arguments), time_(arguments.Time(kTimeFlag).value_or(std::chrono::seconds(2))) {}

  void Run(Bench& bench) const override {
    BuildCatalog(bench);
    Sweep(bench, access_, time_).Run();
  }

  std::vector<std::string> SampleSql(const CatalogSpec& spec,
                                     const Dialect& /*dialect*/) const override {
    return {access_.Sql(spec)};
  }

  Labels RowLabels(const CatalogSpec& /*spec*/) const override {
    return {{"op", kOps.Name(access_.op)}};
  }

  // Enough to get well past both table caches, unless that would take very long to build.
  uint64_t DefaultTables(const ServerInfo* server) const override {
    if (server == nullptr) return kDefaultTables;
    return std::clamp<uint64_t>(2 * CacheLimits(*server).definitions, kDefaultTables, 20'000);
  }

  Needs needs() const override { return {.privileges = access_.Privileges()}; }

 private:
  RowAccess access_;
  Duration time_;
};

}  // namespace

Mode CacheMode() {
  return {.name = "cache",
          .summary = "Find where each table cache gives out, and what a miss costs",
          .catalog_use = CatalogUse::kUses,
          .default_threads = 1,
          .flags = {&kTimeFlag, &kOpFlag, &kActiveFlag, &kPlacementFlag},
          .make = Make<Cache>};
}

}  // namespace mtbench
