#include "report/side_by_side.h"

#include <fmt/format.h>

#include "mtbench/results/wording.h"
#include "mtbench/stats/sample.h"

namespace mtbench {
namespace {

constexpr std::string_view kRateColumns = "{:>9} {:>6} {:>9}  {:<21}";
constexpr std::string_view kLatencyColumns = "{:>9} {:>9}  {:<21} {:>9}  {:<21}";
constexpr std::string_view kAnswerColumns = "{:<8} {:>9} {:>6}  {:<21}";
constexpr std::string_view kTimeColumns = "{:>11} {:>6}  {:<21}";

std::string NameOf(const Comparison::Entry& entry) {
  std::string name = entry.row->name().Kind();
  for (const auto& [key, value] : InShort(entry.differences, entry.row->name().shortened))
    name += fmt::format(" {}:{}", key, value);
  if (entry.row->Flags(metric::kOverloaded)) name += " (overloaded)";
  return name.append(BusyMark(entry.row->Flags(metric::kMachineBusy)));
}

std::string DescribeRatio(const std::optional<Estimate>& ratio) {
  if (!ratio) return "-";
  if (!ratio->interval) return fmt::format("{:.2f}x", ratio->value);
  return fmt::format("{:.2f}x ({:.2f} to {:.2f})", ratio->value, ratio->interval->low,
                     ratio->interval->high);
}

std::string DescribeSpread(const std::vector<double>& values) {
  return values.size() > 1 ? FormatPercent(CoefficientOfVariation(values)) : "-";
}

std::string RateCells(const Comparison::Entry& entry) {
  const std::vector<double> rates = entry.row->Values(metric::kRate);
  return fmt::format(kRateColumns, FormatNumber(Median(rates)), DescribeSpread(rates),
                     FormatMicros(entry.row->Typical(metric::kP99).value()),
                     DescribeRatio(entry.ratios.at(0)));
}

std::string LatencyCells(const Comparison::Entry& entry) {
  const Row& row = *entry.row;
  return fmt::format(
      kLatencyColumns, FormatNumber(row.Typical(metric::kRate).value()),
      FormatMicros(row.Typical(metric::kP50).value()), DescribeRatio(entry.ratios.at(0)),
      FormatMicros(row.Typical(metric::kP99).value()), DescribeRatio(entry.ratios.at(1)));
}

std::string AnswerCells(const Comparison::Entry& entry) {
  const Metric& metric = *entry.row->first().judged_by;
  const std::vector<double> answers = entry.row->Values(metric);
  return fmt::format(kAnswerColumns, metric.title, FormatNumber(Median(answers)),
                     DescribeSpread(answers), DescribeRatio(entry.ratios.at(0)));
}

std::string TimeCells(const Comparison::Entry& entry) {
  const std::vector<double> times = entry.row->Values(metric::kWallTime);
  return fmt::format(kTimeColumns, FormatMicros(Median(times)), DescribeSpread(times),
                     DescribeRatio(entry.ratios.at(0)));
}

}  // namespace

std::string SetSideBySide(const std::vector<Comparison>& comparisons) {
  const auto table = [&](Comparison::Of of, std::string_view title, std::string_view head,
                         std::string (*cells)(const Comparison::Entry&)) {
    std::string lines;
    for (const Comparison& comparison : comparisons) {
      if (comparison.of != of) continue;
      for (const Comparison::Entry& entry : comparison.entries)
        lines += fmt::format("  {} {}\n", cells(entry), NameOf(entry));
    }
    if (lines.empty()) return lines;
    return fmt::format("\n{} (medians, and ratios with their 95% interval)\n  {} case\n{}", title,
                       head, lines);
  };
  using enum Comparison::Of;
  return table(kRates, "Side by side",
               fmt::format(kRateColumns, "per s", "cv", "p99", "rate ratio"), RateCells) +
         table(kLatencies, "Side by side at a fixed rate",
               fmt::format(kLatencyColumns, "per s", "p50", "p50 ratio", "p99", "p99 ratio"),
               LatencyCells) +
         table(kAnswers, "Answers side by side",
               fmt::format(kAnswerColumns, "", "answer", "cv", "ratio"), AnswerCells) +
         table(kTimes, "Times side by side", fmt::format(kTimeColumns, "time", "cv", "ratio"),
               TimeCells);
}

}  // namespace mtbench
