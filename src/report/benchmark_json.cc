#include "mtbench/report/benchmark_json.h"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <array>
#include <set>
#include <sstream>

#include "mtbench/base/statistics.h"
#include "mtbench/report/rows.h"

namespace mtbench {
namespace {

using Run = benchmark::BenchmarkReporter::Run;

// The fields were renamed in Google Benchmark 1.8.
template <typename AnyRun>
void MarkFailed(AnyRun& run, const std::string& message) {
  if constexpr (requires { run.error_occurred; }) {
    run.error_occurred = true;
    run.error_message = message;
  } else {
    run.skipped = decltype(run.skipped)::SkippedWithError;
    run.skip_message = message;
  }
}

// The reporter divides by the iterations, if there are any.
void SetTimes(Run& run, double real_us, double cpu_us) {
  const double scale = static_cast<double>(std::max<int64_t>(run.iterations, 1)) / 1e6;
  constexpr double kLeastMicros = 1e-3;  // Consumers read a time of zero as a speed-up.
  run.real_accumulated_time = std::max(real_us, kLeastMicros) * scale;
  run.cpu_accumulated_time = std::max(cpu_us, kLeastMicros) * scale;
}

Run MainRow(const Result& result) {
  const Measurement& measured = result.measurement;
  Run run;
  run.run_name.function_name = Printable(result.name);
  run.per_family_instance_index = 0;
  run.threads = static_cast<int64_t>(result.threads);
  run.time_unit = benchmark::kMicrosecond;
  run.iterations = static_cast<int64_t>(measured.operations);
  const uint64_t operations = std::max<uint64_t>(measured.operations, 1);
  SetTimes(run, Ratio(Micros(measured.elapsed), operations),
           Ratio(Micros(measured.cpu), operations));
  for (const auto& [name, value] : CountersOf(result)) run.counters[name] = value;
  if (result.error) MarkFailed(run, Printable(*result.error));
  return run;
}

// The usual consumers ignore counters, so the tail gets a row of its own.
Run TailRow(const Result& result) {
  const Measurement& measured = result.measurement;
  Run run = MainRow(result);
  run.run_name.function_name += "/p99";
  run.counters.clear();
  if (result.machine_busy()) run.counters["machine_busy"] = 1;
  const double tail =
      Micros(measured.latency.count() > 0 ? measured.latency.Percentile(0.99) : measured.elapsed);
  SetTimes(run, tail, tail);
  return run;
}

struct Statistic {
  const char* name;
  double (*of)(const std::vector<double>&);
  benchmark::StatisticUnit unit;
};

constexpr std::array<Statistic, 4> kStatistics = {
    {{"mean", Mean, benchmark::kTime},
     {"median", Median, benchmark::kTime},
     {"stddev", StandardDeviation, benchmark::kTime},
     {"cv", CoefficientOfVariation, benchmark::kPercentage}}};

Run Aggregate(const std::vector<Run>& runs, const Statistic& statistic) {
  const auto over_runs = [&](const auto& value_of) {
    std::vector<double> values;
    values.reserve(runs.size());
    for (const Run& run : runs) values.push_back(value_of(run));
    return statistic.of(values);
  };
  Run row = runs.front();
  row.run_type = Run::RT_Aggregate;
  row.aggregate_name = statistic.name;
  row.aggregate_unit = statistic.unit;
  row.repetition_index = Run::no_repetition_index;
  row.iterations = static_cast<int64_t>(runs.size());
  const double scale =
      statistic.unit == benchmark::kTime ? static_cast<double>(runs.size()) / 1e6 : 1;
  row.real_accumulated_time =
      scale * over_runs([](const Run& run) { return run.GetAdjustedRealTime(); });
  row.cpu_accumulated_time =
      scale * over_runs([](const Run& run) { return run.GetAdjustedCPUTime(); });
  row.counters.clear();
  for (const auto& counter : runs.front().counters) {
    const std::string& name = counter.first;
    if (std::all_of(runs.begin(), runs.end(),
                    [&](const Run& run) { return run.counters.contains(name); })) {
      row.counters[name] = over_runs([&](const Run& run) { return run.counters.at(name).value; });
    }
  }
  return row;
}

std::vector<Run> Family(const RowGroup& group, Run (*make_row)(const Result&), int64_t index,
                        size_t repetitions) {
  std::vector<Run> rows;
  std::vector<Run> complete;
  for (const Result* result : group.results) {
    Run run = make_row(*result);
    run.family_index = index;
    run.repetitions = static_cast<int64_t>(repetitions);
    run.repetition_index = static_cast<int64_t>(rows.size());
    rows.push_back(run);
    if (!result->error) complete.push_back(run);
  }
  if (complete.size() > 1) {
    for (const Statistic& statistic : kStatistics) rows.push_back(Aggregate(complete, statistic));
  }
  return rows;
}

void PublishContext(const Context& context) {
  static std::set<std::string> published;
  for (const auto& [key, value] : context) {
    if (published.insert(key).second) benchmark::AddCustomContext(Printable(key), Printable(value));
  }
}

}  // namespace

std::string ToBenchmarkJson(const Context& context, const std::vector<CaseReport>& reports,
                            size_t repetitions) {
  PublishContext(context);
  benchmark::BenchmarkReporter::Context::executable_name = "mtbench";
  std::ostringstream json;
  benchmark::JSONReporter reporter;
  reporter.SetOutputStream(&json);
  reporter.ReportContext({});
  int64_t family = 0;
  for (const RowGroup& group : GroupRows(reports)) {
    reporter.ReportRuns(Family(group, MainRow, family++, repetitions));
    reporter.ReportRuns(Family(group, TailRow, family++, repetitions));
  }
  reporter.Finalize();
  return json.str();
}

}  // namespace mtbench
