#include "mtbench/report/side_by_side.h"

#include <algorithm>

#include "mtbench/base/statistics.h"
#include "mtbench/report/rows.h"

namespace mtbench {
namespace {

constexpr std::string_view kRateColumns = "{:>9} {:>6} {:>9}  {:<21}";
constexpr std::string_view kLatencyColumns = "{:>9} {:>9}  {:<21} {:>9}  {:<21}";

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
std::string DescribeRatio(const RowGroup& group, const RowGroup& base, const std::string& counter) {
  std::vector<double> ratios;
  for (size_t i = 0; i < std::min(group.results.size(), base.results.size()); ++i) {
    if (group.results[i]->error || base.results[i]->error) continue;
    ratios.push_back(
        Ratio(CountersOf(*group.results[i]).at(counter), CountersOf(*base.results[i]).at(counter)));
  }
  if (ratios.empty()) return "-";
  const auto [least, most] = std::minmax_element(ratios.begin(), ratios.end());
  const std::string range =
      ratios.size() > 1 && &group != &base ? fmt::format(" ({:.2f} to {:.2f})", *least, *most) : "";
  return fmt::format("{:.2f}x{}", Median(ratios), range);
}

bool HasAnywhere(const RowGroup& group, const std::string& counter) {
  return std::any_of(group.results.begin(), group.results.end(), [&](const Result* result) {
    return result->counters.contains(counter) && result->counters.at(counter) != 0;
  });
}

std::string CompareRates(const RowGroup& group, const RowGroup& base) {
  const std::vector<double> rates = ValuesOf(group, "items_per_second");
  return fmt::format(kRateColumns, FormatNumber(Median(rates)),
                     rates.size() > 1 ? FormatPercent(CoefficientOfVariation(rates)) : "-",
                     FormatMicros(Median(ValuesOf(group, "p99_us"))),
                     DescribeRatio(group, base, "items_per_second"));
}

std::string CompareLatencies(const RowGroup& group, const RowGroup& base) {
  return fmt::format(
      kLatencyColumns, FormatNumber(Median(ValuesOf(group, "items_per_second"))),
      FormatMicros(Median(ValuesOf(group, "p50_us"))), DescribeRatio(group, base, "p50_us"),
      FormatMicros(Median(ValuesOf(group, "p99_us"))), DescribeRatio(group, base, "p99_us"));
}

struct Tables {
  void Add(const std::vector<const RowGroup*>& alike) {
    const RowGroup& base = *alike.front();
    const bool fixed_rate = HasAnywhere(base, "target_per_second");
    for (const RowGroup* group : alike) {
      (fixed_rate ? latencies : rates) += fmt::format(
          "  {} {}{}{}\n", fixed_rate ? CompareLatencies(*group, base) : CompareRates(*group, base),
          ShortName(*group->results[0], alike),
          HasAnywhere(*group, "overloaded") ? " (overloaded)" : "",
          BusyMark(HasAnywhere(*group, "machine_busy")));
    }
  }

  std::string Text() const {
    const auto table = [](std::string_view title, std::string_view head, std::string_view lines) {
      if (lines.empty()) return std::string();
      return fmt::format("\n{} (medians of the repetitions)\n  {} case\n{}", title, head, lines);
    };
    return table("Side by side",
                 fmt::format(kRateColumns, "per s", "cv", "p99", "rate ratio (range)"), rates) +
           table("Side by side at a fixed rate",
                 fmt::format(kLatencyColumns, "per s", "p50", "p50 ratio (range)", "p99",
                             "p99 ratio (range)"),
                 latencies);
  }

  std::string rates;
  std::string latencies;
};

}  // namespace

std::string SetSideBySide(const std::vector<CaseReport>& reports) {
  if (reports.size() < 2) return "";
  std::vector<RowGroup> groups = GroupRows(reports);
  std::erase_if(groups, [](const RowGroup& group) {
    return group.Complete().empty() || !group.results[0]->summarised;
  });

  Tables tables;
  std::vector<std::string> done;
  for (const RowGroup& first : groups) {
    const std::string kind = KindOf(*first.results[0]);
    if (std::count(done.begin(), done.end(), kind) > 0) continue;
    done.push_back(kind);
    std::vector<const RowGroup*> alike;
    for (const RowGroup& group : groups) {
      if (KindOf(*group.results[0]) == kind) alike.push_back(&group);
    }
    if (alike.size() > 1 || first.results.size() > 1) tables.Add(alike);
  }
  return tables.Text();
}

}  // namespace mtbench
