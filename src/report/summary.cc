#include "mtbench/report/summary.h"

namespace mtbench {
namespace {

std::string DescribeLatency(const Histogram& latency) {
  const auto at = [&](double share) { return FormatDuration(latency.Percentile(share)); };
  return fmt::format("p50 {}, p95 {}, p99 {}, p99.9 {}, max {}", at(0.5), at(0.95), at(0.99),
                     at(0.999), FormatDuration(latency.max()));
}

std::string DescribeTrend(const std::vector<double>& rates) {
  std::vector<std::string> parts;
  parts.reserve(rates.size());
  for (const double rate : rates) parts.push_back(FormatNumber(rate));
  return fmt::format("{} a second, fifth by fifth (the last is {} of the first)", Join(parts, ", "),
                     FormatPercent(Ratio(rates.back(), rates.front())));
}

std::string DescribeErrors(const ErrorTally& errors) {
  std::vector<std::string> parts;
  parts.reserve(errors.by_code.size());
  for (const auto& [code, count] : errors.by_code)
    parts.push_back(fmt::format("{} of code {}", FormatCount(count), code));
  return fmt::format("{}; {} retried", Join(parts, ", "), FormatCount(errors.retries));
}

std::vector<Finding> FindingsOf(const Result& result) {
  const Measurement& measured = result.measurement;
  std::vector<Finding> findings;
  if (result.error)
    findings.push_back(
        {measured.operations > 0 ? "Partial" : "No result", Split(*result.error, '\n').front()});
  if (measured.operations > 0) {
    findings.push_back(
        {"Rate", fmt::format("{} {}s/s ({} in {})", FormatNumber(measured.PerSecond()), result.unit,
                             FormatCount(measured.operations), FormatDuration(measured.elapsed))});
    if (result.machine_busy()) {
      findings.push_back(
          {"Busy machine", fmt::format("other work took {} of the CPUs meanwhile",
                                       FormatPercent(result.counters.at("foreign_cpu_share")))});
    }
    findings.push_back({"Latency", DescribeLatency(measured.latency)});
    constexpr uint64_t kLeastStepsForTrend = 25;
    if (const auto rates = measured.timeline.RatesByShare(5);
        !rates.empty() && measured.latency.count() >= kLeastStepsForTrend)
      findings.push_back({"Trend", DescribeTrend(rates)});
    findings.insert(findings.end(), result.findings.begin(), result.findings.end());
    findings.push_back(
        {"Client CPU",
         fmt::format("{} of one CPU ({} per {})",
                     FormatPercent(Ratio(measured.cpu.count(), measured.elapsed.count())),
                     FormatMicros(result.PerOperation(Micros(measured.cpu))), result.unit)});
  }
  if (result.errors.total() > 0) findings.push_back({"Errors", DescribeErrors(result.errors)});
  return findings;
}

}  // namespace

std::string FormatFindings(const std::vector<Finding>& findings) {
  constexpr size_t kTopicWidth = 14;
  std::string text;
  for (const Finding& finding : findings) {
    text += fmt::format("  {:<{}} {}\n", finding.topic, kTopicWidth,
                        ReplaceAll(finding.text, "\n", "\n" + std::string(kTopicWidth + 3, ' ')));
  }
  return text;
}

std::string SummariseCase(const CaseReport& report) {
  std::string text;
  for (const Result& result : report.results) {
    if (result.summarised)
      text += fmt::format("\n{}\n{}", result.name, FormatFindings(FindingsOf(result)));
  }
  const bool follows_its_row = report.results.size() == 1 && report.results[0].summarised;
  if (!follows_its_row && !report.findings.empty()) text += fmt::format("\n{}\n", report.name);
  return text + FormatFindings(report.findings);
}

}  // namespace mtbench
