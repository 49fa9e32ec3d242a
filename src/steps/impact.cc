#include "mtbench/steps/load.h"

namespace mtbench {
namespace {

constexpr Metric kRateWhen{"{}_per_second", kPerSecond, kHigher, "per second {}"};
constexpr Metric kP50When{"{}_p50_us", kMicros, kLower, "p50 {}"};
constexpr Metric kP99When{"{}_p99_us", kMicros, kLower, "p99 {}"};
constexpr Metric kMaxWhen{"{}_max_us", kMicros, kLower, "longest latency {}"};

constexpr FindingKind kImpact{"meanwhile", "Meanwhile",
                              "{operations} made the p99 {factor} times that of the load alone"};
constexpr uint64_t kLeastForP99 = 100;
constexpr auto kTooBrief = CaveatKind(
    "meanwhile", "Meanwhile",
    "{operations} lasted for too few of the load's operations ({count}) to compare the p99s",
    "raise --rate, or use a larger catalog");
constexpr FindingKind kBystander{"bystander", "Bystander", ""};
constexpr FindingKind kLatencyWhen{
    "latency", "", "{when}: {rate} a second, p50 {p50}, p99 {p99}, max {max} ({time})"};
constexpr FindingKind kImpactHeadline{
    "meanwhile", "",
    "During {operations}, 1 {unit} in 100 took over {during}, against {alone} without."};

// The names of its figures begin with `whose` and `when`.
Finding ReportLatency(const std::string& whose, const std::string& when, const Snapshot& load,
                      Figures& figures) {
  const Histogram& latency = load.latency;
  const std::string key = whose.empty() ? when : whose + "_" + when;
  const std::string title = whose.empty() ? when : fmt::format("of the {} {}", whose, when);
  figures.Set(kRateWhen, load.PerSecond(), {key, title});
  figures.Set(kP50When, Micros(latency.Percentile(0.5)), {key, title});
  figures.Set(kP99When, Micros(latency.Percentile(0.99)), {key, title});
  figures.Set(kMaxWhen, Micros(latency.max()), {key, title});
  return kLatencyWhen("when"_a = when, "rate"_a = as::Rate(load.PerSecond()),
                      "p50"_a = latency.Percentile(0.5), "p99"_a = latency.Percentile(0.99),
                      "max"_a = latency.max(), "time"_a = load.elapsed);
}

void ReportAloneAndDuring(const std::string& work, const Snapshot& alone, const Snapshot& during,
                          Result& result) {
  if (result.error || alone.operations == 0 || during.operations == 0) return;
  const double factor = Ratio(during.latency.Percentile(0.99), alone.latency.Percentile(0.99));
  const Fact names = "operations"_a = work;
  result.Add((during.operations < kLeastForP99 ? kTooBrief("count"_a = during.operations, names)
                                               : kImpact(names, "factor"_a = as::Factor(factor)))
                 .With(ReportLatency("", "alone", alone, result.figures))
                 .With(ReportLatency("", "during", during, result.figures)));
}

}  // namespace

void ReportImpact(const Operations& operations, const Snapshot& alone, Result& result) {
  ReportAloneAndDuring(Join(NamesOf(operations), ", "), alone, result.measurement.accompanied,
                       result);
}

void AddLoadBeside(const Phase& load, const Snapshot& alone, const std::string& name,
                   Phase& phase) {
  Activity endless = load.lead;
  endless.schedule.duration.reset();
  phase.beside.push_back({endless, std::bind_front(ReportAloneAndDuring, name, alone)});
  Extend(phase.observers, load.observers);
}

Fact::Value UsualP99(const Row& row, std::string_view when) {
  return Includes(row.first().findings, &kImpact, &Finding::kind) ? row.Usual(kP99When, when) : "";
}

void ConcludeImpact(const Row& row, Conclusions& conclusions) {
  const std::optional<double> during = row.Typical(kP99When, "during");
  if (!during || row.first().measurement.accompanied.operations < kLeastForP99) return;
  conclusions.AddHeadline(
      row,
      kImpactHeadline("operations"_a = ReplaceAll(row.name().Label("meanwhile"), "+", ", "),
                      "unit"_a = row.first().unit, "during"_a = as::Micros(*during),
                      "alone"_a = row.Usual(kP99When, "alone")),
      kP99When, "during");
}

void AddBystander(Trial& trial, Phase& phase, Bystander kind) {
  struct Habit {
    const char* unit;
    std::string_view sql;
    Schedule schedule;
  };
  const std::array<Habit, 3> habits = {
      {{"select", "SELECT id FROM {} WHERE id=1", {2s, 50}},
       {"update", "UPDATE {} SET id=1 WHERE id=1", {500ms, 1000}},
       {"statement", "ALTER TABLE {}_missing FORCE", {500ms, 200}}}};
  const Habit& habit = habits.at(static_cast<size_t>(kind));
  const std::string sql = fmt::format(fmt::runtime(habit.sql), ProvideLoneTable(trial.catalog()));
  const auto make_step = [=](Client& client, size_t /*worker*/) -> Step {
    if (kind != Bystander::kDdl) return Sending(client, sql);
    return [&client, sql] {
      client.RunUnless(ErrorKind::kMissing, sql);
      return kOneOperation;
    };
  };

  Activity own{.unit = habit.unit,
               .schedule = habit.schedule,
               .make_step = make_step,
               .clients = OneClient(trial.server().endpoint())};
  const Measurement alone = trial.Prepare({.title = "Timing the bystander alone", .lead = own});

  own.schedule.duration.reset();
  const auto report = [alone](const Measurement& beside, Result& result) {
    result.Add(Finding(kBystander)
                   .With(ReportLatency("bystander", "before", alone, result.figures))
                   .With(ReportLatency("bystander", "during", beside, result.figures)));
  };
  phase.beside.push_back({own, report});
}

std::optional<double> LongestOfBystander(const Result& result, std::string_view when) {
  return result.figures.Find(kMaxWhen, fmt::format("bystander_{}", when));
}

}  // namespace mtbench
