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
    "latency", "", "{when}: p50 {p50}, p99 {p99}, max {max} ({selects} {unit}s)"};

Finding ReportLatency(const char* when, const Measurement& measured, const std::string& unit,
                      Figures& figures) {
  const Histogram& latency = measured.latency;
  figures.Set(kBystanderP50, Micros(latency.Percentile(0.5)), {when});
  figures.Set(kBystanderP99, Micros(latency.Percentile(0.99)), {when});
  figures.Set(kBystanderMax, Micros(latency.max()), {when});
  return {kBystanderLatency,
          {{"when", when},
           {"p50", as::Time(latency.Percentile(0.5))},
           {"p99", as::Time(latency.Percentile(0.99))},
           {"max", as::Time(latency.max())},
           {"selects", as::Count(measured.operations)},
           {"unit", unit}}};
}

}  // namespace

void AddBystander(Trial& trial, Phase& phase, Bystander kind) {
  const bool writes = kind == Bystander::kWriter;
  const std::string table = trial.catalog().ProvideLoneTable();
  const std::string sql = writes ? fmt::format("UPDATE {} SET id=1 WHERE id=1", table)
                                 : fmt::format("SELECT id FROM {} WHERE id=1", table);
  Activity own{.unit = writes ? "update" : "select",
               .schedule = writes ? Schedule{std::chrono::milliseconds(500), 1000}
                                  : Schedule{std::chrono::seconds(2), 50},
               .make_step = [sql](Client& client, size_t /*worker*/) -> Step {
                 return [&client, sql] {
                   client.Run(sql);
                   return kOneOperation;
                 };
               },
               .clients = std::make_shared<Clients>()};
  own.clients->emplace_back(trial.node().endpoint(), Connection::Batching::kOff);
  const Measurement alone = trial.Prepare({.title = "Timing the bystander alone", .lead = own});

  own.schedule.duration.reset();
  const auto report = [alone, unit = own.unit](const Measurement& beside, Result& result) {
    result.findings.push_back(Finding(kBystander)
                                  .With(ReportLatency("before", alone, unit, result.figures))
                                  .With(ReportLatency("during", beside, unit, result.figures)));
  };
  phase.beside.push_back({own, report});
}

std::optional<double> LongestOfBystander(const Result& result, std::string_view when) {
  return result.figures.Find(kBystanderMax, when);
}

}  // namespace mtbench
