#include "modes/traffic/suffering.h"

#include "mtbench/base/text.h"

namespace mtbench {
namespace {

// Members are "alone" and "during".
constexpr Metric kTrafficRate{"{}_per_second", Unit::kPerSecond, Better::kHigher, "per second {}"};
constexpr Metric kTrafficP50{"{}_p50_us", Unit::kMicros, Better::kLower, "p50 {}"};
constexpr Metric kTrafficP99{"{}_p99_us", Unit::kMicros, Better::kLower, "p99 {}"};
constexpr Metric kTrafficMax{"{}_max_us", Unit::kMicros, Better::kLower, "longest latency {}"};

constexpr FindingKind kSuffered{"meanwhile", "Meanwhile",
                                "{chores} made the p99 {factor} times that of the traffic alone"};
constexpr FindingKind kTrafficWhen{
    "traffic", "", "{when}: {rate} a second, p50 {p50}, p99 {p99}, max {max} ({time})"};
constexpr FindingKind kSufferedHeadline{
    "meanwhile", "",
    "During {chores}, 1 transaction in 100 took over {during}, against {alone} without."};

Finding ReportTraffic(const char* when, const Snapshot& traffic, Figures& figures) {
  const Histogram& latency = traffic.latency;
  const double rate = Ratio(traffic.operations, Seconds(traffic.elapsed));
  figures.Set(kTrafficRate, rate, {when});
  figures.Set(kTrafficP50, Micros(latency.Percentile(0.5)), {when});
  figures.Set(kTrafficP99, Micros(latency.Percentile(0.99)), {when});
  figures.Set(kTrafficMax, Micros(latency.max()), {when});
  return {kTrafficWhen,
          {{"when", when},
           {"rate", as::Rate(rate)},
           {"p50", as::Time(latency.Percentile(0.5))},
           {"p99", as::Time(latency.Percentile(0.99))},
           {"max", as::Time(latency.max())},
           {"time", as::Time(traffic.elapsed)}}};
}

}  // namespace

void ReportSuffering(const std::vector<std::string>& chores, const Snapshot& alone,
                     Result& result) {
  const Snapshot& during = result.measurement.accompanied;
  if (result.error || alone.operations == 0 || during.operations == 0) return;
  const double factor =
      Ratio(during.latency.Percentile(0.99).count(), alone.latency.Percentile(0.99).count());
  result.findings.push_back(
      Finding(kSuffered, {{"chores", Join(chores, ", ")}, {"factor", as::Factor(factor)}})
          .With(ReportTraffic("alone", alone, result.figures))
          .With(ReportTraffic("during", during, result.figures)));
}

void ConcludeSuffering(const Row& row, Conclusions& conclusions) {
  const std::optional<double> during = row.Typical(kTrafficP99, "during");
  if (!during) return;
  conclusions.AddHeadline(row,
                          {kSufferedHeadline,
                           {{"chores", ReplaceAll(row.name().Label("meanwhile"), "+", ", ")},
                            {"during", as::Micros(*during)},
                            {"alone", as::Micros(row.Typical(kTrafficP99, "alone").value())}}},
                          kTrafficP99, "during");
}

}  // namespace mtbench
