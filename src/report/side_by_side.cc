#include "report/side_by_side.h"

#include <fmt/format.h>

#include "mtbench/results/wording.h"
#include "mtbench/stats/sample.h"

namespace mtbench {
namespace {

constexpr std::string_view kRateColumns = "{:>9} {:>6} {:>9}  {:<21}";
constexpr std::string_view kLatencyColumns = "{:>9} {:>9}  {:<21} {:>9}  {:<21}";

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

std::string RateCells(const Comparison::Entry& entry) {
  const std::vector<double> rates = entry.row->Values(metric::kRate);
  return fmt::format(kRateColumns, FormatNumber(Median(rates)),
                     rates.size() > 1 ? FormatPercent(CoefficientOfVariation(rates)) : "-",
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

}  // namespace

std::string SetSideBySide(const std::vector<Comparison>& comparisons) {
  std::string rates;
  std::string latencies;
  for (const Comparison& comparison : comparisons) {
    for (const Comparison::Entry& entry : comparison.entries) {
      (comparison.at_fixed_rate ? latencies : rates) += fmt::format(
          "  {} {}\n", comparison.at_fixed_rate ? LatencyCells(entry) : RateCells(entry),
          NameOf(entry));
    }
  }
  const auto table = [](std::string_view title, std::string_view head, std::string_view lines) {
    if (lines.empty()) return std::string();
    return fmt::format("\n{} (medians, and ratios with their 95% interval)\n  {} case\n{}", title,
                       head, lines);
  };
  return table("Side by side", fmt::format(kRateColumns, "per s", "cv", "p99", "rate ratio"),
               rates) +
         table("Side by side at a fixed rate",
               fmt::format(kLatencyColumns, "per s", "p50", "p50 ratio", "p99", "p99 ratio"),
               latencies);
}

}  // namespace mtbench
