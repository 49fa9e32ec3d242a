#include "mtbench/steps/bystander.h"

namespace mtbench {
namespace {

constexpr Metric kBystanderP50{"bystander_{}_p50_us", Unit::kMicros, Better::kLower,
                               "bystander's p50 {}"};
constexpr Metric kBystanderP99{"bystander_{}_p99_us", Unit::kMicros, Better::kLower,
                               "bystander's p99 {}"};
constexpr Metric kBystanderMax{"bystander_{}_max_us", Unit::kMicros, Better::kLower,
                               "bystander's longest {}"};

constexpr FindingKind kBystander{"bystander", "Bystander", ""};
constexpr FindingKind kBystanderLatency{
    "latency", "", "{when}: p50 {p50}, p99 {p99}, max {max} ({selects} selects)"};

Finding ReportLatency(const char* when, const Measurement& measured, Figures& figures) {
  const Histogram& latency = measured.latency;
  figures.Set(kBystanderP50, Micros(latency.Percentile(0.5)), {when});
  figures.Set(kBystanderP99, Micros(latency.Percentile(0.99)), {when});
  figures.Set(kBystanderMax, Micros(latency.max()), {when});
  return {kBystanderLatency,
          {{"when", when},
           {"p50", as::Time(latency.Percentile(0.5))},
           {"p99", as::Time(latency.Percentile(0.99))},
           {"max", as::Time(latency.max())},
           {"selects", as::Count(measured.operations)}}};
}

}  // namespace

void AddBystander(Trial& trial, Phase& phase) {
  constexpr double kSelectsPerSecond = 50;
  const std::string sql =
      fmt::format("SELECT id FROM {} WHERE id=1", trial.catalog().ProvideLoneTable());
  Activity selects{.unit = "select",
                   .schedule = {std::chrono::seconds(2), kSelectsPerSecond},
                   .make_step = [sql](Client& client, size_t /*worker*/) -> Step {
                     return [&client, sql] {
                       client.Run(sql);
                       return kOneOperation;
                     };
                   },
                   .clients = std::make_shared<Clients>()};
  selects.clients->emplace_back(trial.node().endpoint(), Connection::Batching::kOff);
  const Measurement alone = trial.Prepare({.title = "Timing the bystander alone", .lead = selects});

  selects.schedule.duration.reset();
  const auto report = [alone](const Measurement& beside, Result& result) {
    result.findings.push_back(Finding(kBystander)
                                  .With(ReportLatency("before", alone, result.figures))
                                  .With(ReportLatency("during", beside, result.figures)));
  };
  phase.beside.push_back({selects, report});
}

std::optional<double> LongestOfBystander(const Result& result, std::string_view when) {
  return result.figures.Find(kBystanderMax, when);
}

}  // namespace mtbench
