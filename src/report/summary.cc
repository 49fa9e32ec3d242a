#include "mtbench/report/summary.h"

#include <fmt/format.h>

#include <algorithm>

#include "mtbench/results/wording.h"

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

void Append(const Findings& findings, std::vector<Line>& lines) {
  for (const Finding& finding : findings)
    lines.push_back({std::string(finding.kind->topic), Word(finding)});
}

void NoteIfBusy(const Result& result, std::vector<Line>& lines) {
  if (!result.machine_busy()) return;
  lines.push_back({"Busy machine",
                   fmt::format("other work took {} of the CPUs meanwhile",
                               FormatPercent(result.figures.Find(metric::kForeignCpu).value()))});
}

std::vector<Line> LinesOf(const Result& result) {
  const Measurement& measured = result.measurement;
  std::vector<Line> lines;
  if (result.error)
    lines.push_back(
        {measured.operations > 0 ? "Partial" : "No result", Split(*result.error, '\n').front()});
  if (measured.operations > 0 && result.judged_by == &metric::kWallTime) {
    lines.push_back({"Took", FormatDuration(measured.elapsed)});
    NoteIfBusy(result, lines);
    Append(result.findings, lines);
  } else if (measured.operations > 0) {
    lines.push_back(
        {"Rate", fmt::format("{} {}s/s ({} in {})", FormatNumber(measured.PerSecond()), result.unit,
                             FormatCount(measured.operations), FormatDuration(measured.elapsed))});
    NoteIfBusy(result, lines);
    lines.push_back({"Latency", DescribeLatency(measured.latency)});
    constexpr uint64_t kLeastStepsForTrend = 25;
    if (const auto rates = measured.timeline.RatesByShare(5);
        !rates.empty() && measured.latency.count() >= kLeastStepsForTrend)
      lines.push_back({"Trend", DescribeTrend(rates)});
    Append(result.findings, lines);
    lines.push_back(
        {"Client CPU",
         fmt::format("{} of one CPU ({} per {})",
                     FormatPercent(Ratio(measured.cpu.count(), measured.elapsed.count())),
                     FormatMicros(result.PerOperation(Micros(measured.cpu))), result.unit)});
  }
  if (result.errors.total() > 0) lines.push_back({"Errors", DescribeErrors(result.errors)});
  return lines;
}

}  // namespace

std::string FormatLines(const std::vector<Line>& lines) {
  constexpr size_t kTopicWidth = 14;
  std::string all;
  for (const auto& [topic, text] : lines) {
    all += fmt::format("  {:<{}} {}\n", topic, kTopicWidth,
                       ReplaceAll(text, "\n", "\n" + std::string(kTopicWidth + 3, ' ')));
  }
  return all;
}

std::string FormatFindings(const Findings& findings) {
  std::vector<Line> lines;
  Append(findings, lines);
  return FormatLines(lines);
}

std::string SummariseTrial(const TrialReport& report) {
  std::string text;
  for (const Result& result : report.results) {
    if (result.summarised)
      text += fmt::format("\n{}\n{}", result.name.Text(), FormatLines(LinesOf(result)));
  }
  const auto is_shown = std::mem_fn(&Result::summarised);
  const auto shown = std::find_if(report.results.begin(), report.results.end(), is_shown);
  const bool follows_its_row = std::count_if(shown, report.results.end(), is_shown) == 1 &&
                               (report.results.size() == 1 || shown->name.phase.empty());
  if (!follows_its_row && !report.findings.empty()) text += fmt::format("\n{}\n", report.name);
  return text + FormatFindings(report.findings);
}

}  // namespace mtbench
