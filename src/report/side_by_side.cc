#include "report/side_by_side.h"

#include <fmt/format.h>

#include <algorithm>

#include "mtbench/base/wrap.h"
#include "mtbench/results/wording.h"
#include "mtbench/stats/sample.h"

namespace mtbench {
namespace {

using Cells = std::vector<std::string>;

constexpr const char* kNoFigure = "-";

std::string NameOf(const Comparison::Entry& entry) {
  std::string name = entry.row->name().Kind();
  if (!entry.differences.empty()) name += " " + entry.Differences();
  if (entry.row->Flags(metric::kOverloaded)) name += " (overloaded)";
  return name.append(BusyMark(entry.row->Flags(metric::kMachineBusy)));
}

std::string DescribeRatio(const std::optional<Estimate>& ratio) {
  if (!ratio) return kNoFigure;
  if (!ratio->interval) return fmt::format("{:.2f}x", ratio->value);
  return fmt::format("{:.2f}x ({:.2f} to {:.2f})", ratio->value, ratio->interval->low,
                     ratio->interval->high);
}

std::string DescribeSpread(const std::vector<double>& values) {
  return values.size() > 1 ? FormatPercent(CoefficientOfVariation(values)) : kNoFigure;
}

Cells RateCells(const Comparison::Entry& entry) {
  const std::vector<double> rates = entry.row->Values(metric::kRate);
  return {FormatNumber(Median(rates)), DescribeSpread(rates),
          FormatMicros(entry.row->Typical(metric::kP99).value()),
          DescribeRatio(entry.ratios.at(0))};
}

Cells LatencyCells(const Comparison::Entry& entry) {
  const Row& row = *entry.row;
  return {FormatNumber(row.Typical(metric::kRate).value()),
          FormatMicros(row.Typical(metric::kP50).value()), DescribeRatio(entry.ratios.at(0)),
          FormatMicros(row.Typical(metric::kP99).value()), DescribeRatio(entry.ratios.at(1))};
}

Cells AnswerCells(const Comparison::Entry& entry) {
  const Metric& metric = *entry.row->first().judged_by;
  const std::vector<double> answers = entry.row->Values(metric);
  const char* bound = entry.row->Flags(metric::kLowerBound) ? "at least " : "";
  return {std::string(metric.title), bound + FormatNumber(Median(answers)), DescribeSpread(answers),
          DescribeRatio(entry.ratios.at(0))};
}

Cells TimeCells(const Comparison::Entry& entry) {
  const std::vector<double> times = entry.row->Values(metric::kWallTime);
  return {FormatMicros(Median(times)), DescribeSpread(times), DescribeRatio(entry.ratios.at(0))};
}

// A line for each, the head first. A column without any figure is left out.
Cells Align(const std::vector<Cells>& table) {
  Cells lines(table.size());
  for (size_t column = 0; column < table.front().size(); ++column) {
    const auto is_empty = [&](const Cells& cells) { return cells[column] == kNoFigure; };
    if (std::all_of(table.begin() + 1, table.end(), is_empty)) continue;
    size_t width = 0;
    for (const Cells& cells : table) width = std::max(width, cells[column].size());
    const bool is_ratio = table.front()[column].ends_with("ratio");
    for (size_t i = 0; i < table.size(); ++i) {
      lines[i] += is_ratio ? fmt::format("  {:<{}}", table[i][column], width)
                           : fmt::format("  {:>{}}", table[i][column], width);
    }
  }
  return lines;
}

// Where the figures leave little room, each name stands above its own.
std::string WithNames(const Cells& lines, const Cells& names) {
  const bool fits = lines.front().size() < kUsualWidth * 3 / 5;
  std::string text = lines.front() + (fits ? "  case\n" : "\n");
  for (size_t i = 0; i < names.size(); ++i) {
    text += fits ? fmt::format("{}  {}\n", lines[i + 1], names[i])
                 : fmt::format(" {}\n{}\n", names[i], lines[i + 1]);
  }
  return text;
}

}  // namespace

std::string SetSideBySide(const std::vector<Comparison>& comparisons) {
  const auto table = [&](Comparison::Of of, std::string_view title, const Cells& head,
                         Cells (*cells_of)(const Comparison::Entry&)) -> std::string {
    std::vector<Cells> cells = {head};
    Cells names;
    for (const Comparison& comparison : comparisons) {
      if (comparison.of != of) continue;
      for (const Comparison::Entry& entry : comparison.entries) {
        cells.push_back(cells_of(entry));
        names.push_back(NameOf(entry));
      }
    }
    if (names.empty()) return "";
    return fmt::format("\n{} (medians, and ratios with their 95% interval)\n{}", title,
                       WithNames(Align(cells), names));
  };
  using enum Comparison::Of;
  return table(kRates, "Side by side", {"per s", "cv", "p99", "rate ratio"}, RateCells) +
         table(kLatencies, "Side by side at a fixed rate",
               {"per s", "p50", "p50 ratio", "p99", "p99 ratio"}, LatencyCells) +
         table(kAnswers, "Answers side by side", {"", "answer", "cv", "ratio"}, AnswerCells) +
         table(kTimes, "Times side by side", {"time", "cv", "ratio"}, TimeCells);
}

}  // namespace mtbench
