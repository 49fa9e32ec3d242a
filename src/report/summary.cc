#include "mtbench/report/summary.h"

#include <algorithm>

#include "mtbench/base/statistics.h"
#include "mtbench/report/rows.h"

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
    findings.push_back({"Latency", DescribeLatency(measured.latency)});
    if (const auto rates = measured.timeline.RatesByShare(5); !rates.empty())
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

// Rows are compared with the first of the same mode and phase.
std::string KindOf(const Result& result) {
  return result.name.substr(0, result.name.find('/')) + "/" + result.phase;
}

// The name without the labels that all of `groups` share.
std::string ShortName(const Result& result, const std::vector<const RowGroup*>& groups) {
  std::string name = result.name.substr(0, result.name.find('/')) +
                     (result.phase.empty() ? "" : "/" + result.phase);
  for (const auto& label : result.labels) {
    const auto differs = [&](const RowGroup* group) {
      return group->results[0]->Label(label.first) != label.second;
    };
    if (std::any_of(groups.begin(), groups.end(), differs))
      name += fmt::format(" {}:{}", label.first, label.second);
  }
  return name;
}

std::vector<double> ValuesOf(const RowGroup& group, const std::string& counter) {
  std::vector<double> values;
  for (const Result* result : group.Complete()) values.push_back(CountersOf(*result).at(counter));
  return values;
}

// Repetitions are interleaved, so each is compared with the base's of the same round.
std::string DescribeRatio(const std::vector<double>& rates, const std::vector<double>& base) {
  std::vector<double> ratios;
  for (size_t i = 0; i < std::min(rates.size(), base.size()); ++i)
    ratios.push_back(Ratio(rates[i], base[i]));
  const auto [least, most] = std::minmax_element(ratios.begin(), ratios.end());
  const std::string range =
      ratios.size() > 1 && &rates != &base ? fmt::format(" ({:.2f} to {:.2f})", *least, *most) : "";
  return fmt::format("{:.2f}x{}", Median(ratios), range);
}

std::string CompareKind(const std::vector<const RowGroup*>& groups) {
  const std::vector<double> base = ValuesOf(*groups[0], "items_per_second");
  std::string lines;
  for (const RowGroup* group : groups) {
    const std::vector<double> rates = ValuesOf(*group, "items_per_second");
    lines += fmt::format("  {:>9} {:>6} {:>9}  {:<21} {}\n", FormatNumber(Median(rates)),
                         rates.size() > 1 ? FormatPercent(CoefficientOfVariation(rates)) : "-",
                         FormatMicros(Median(ValuesOf(*group, "p99_us"))),
                         DescribeRatio(group == groups[0] ? base : rates, base),
                         ShortName(*group->results[0], groups));
  }
  return lines;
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

std::string SetSideBySide(const std::vector<CaseReport>& reports) {
  if (reports.size() < 2) return "";
  std::vector<RowGroup> groups = GroupRows(reports);
  std::erase_if(groups, [](const RowGroup& group) {
    return group.Complete().empty() || !group.results[0]->summarised;
  });

  std::string lines;
  std::vector<std::string> done;
  for (const RowGroup& first : groups) {
    const std::string kind = KindOf(*first.results[0]);
    if (std::count(done.begin(), done.end(), kind) > 0) continue;
    done.push_back(kind);
    std::vector<const RowGroup*> alike;
    for (const RowGroup& group : groups) {
      if (KindOf(*group.results[0]) == kind) alike.push_back(&group);
    }
    if (alike.size() > 1 || first.results.size() > 1) lines += CompareKind(alike);
  }
  if (lines.empty()) return "";
  return fmt::format(
      "\nSide by side (medians of the repetitions)\n  {:>9} {:>6} {:>9}  {:<21} {}\n{}", "per s",
      "cv", "p99", "rate ratio (range)", "case", lines);
}

}  // namespace mtbench
