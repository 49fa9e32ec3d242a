#include "mtbench/results/scaling.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

namespace mtbench {
namespace {

constexpr FindingKind kScaling{"scaling", "Scaling", "{variant}\ntables                {sizes}"};
constexpr FindingKind kGrowthKnown{"growth", "",
                                   "{name:<22}{latencies}  {growth} (exponent {exponent})"};
constexpr FindingKind kGrowthOverBudget{
    "growth_unknown", "", "{name:<22}{latencies}  over the budget", Severity::kProblem};
constexpr FindingKind kSizesTooClose{
    "growth_unknown", "", "{name:<22}{latencies}  sizes too close to tell", Severity::kCaveat};

using BySize = std::map<uint64_t, Cost>;

// With room for "17 min 13 s".
std::string InColumn(std::string_view text) { return fmt::format(" {:>11}", text); }

uint64_t SizeOf(const Cost& cost) {
  return ParseCount(cost.row->name().Label("tables")).value_or(0);
}

// The labels that change with the size, and only with that.
std::set<std::string> LabelsOfSize(const std::vector<Cost>& costs) {
  std::map<std::string, std::map<uint64_t, std::set<std::string>>> values;
  for (const Cost& cost : costs) {
    for (const auto& [key, value] : cost.row->name().labels)
      values[key][SizeOf(cost)].insert(value);
  }
  std::set<std::string> keys;
  for (const auto& [key, by_size] : values) {
    const auto is_single = [](const auto& size) { return size.second.size() == 1; };
    if (std::ranges::all_of(by_size, is_single) &&
        by_size.begin()->second != by_size.rbegin()->second)
      keys.insert(key);
  }
  return keys;
}

// By the other labels, then by name in the order of the run.
std::map<std::string, std::vector<BySize>> Arrange(const std::vector<Cost>& costs) {
  const std::set<std::string> of_size = LabelsOfSize(costs);
  std::map<std::string, std::vector<BySize>> variants;
  for (const Cost& cost : costs) {
    std::vector<std::string> others;
    for (const auto& [key, value] : InShort(cost.row->name().labels, cost.row->name().shortened)) {
      if (!of_size.contains(key)) others.push_back(fmt::format("{}:{}", key, value));
    }
    std::vector<BySize>& named = variants[Join(others, " ")];
    auto sizes = std::find_if(named.begin(), named.end(), [&](const BySize& known) {
      return known.begin()->second.name == cost.name;
    });
    if (sizes == named.end()) sizes = named.emplace(sizes);
    sizes->insert({SizeOf(cost), cost});
  }
  return variants;
}

const char* NameOfGrowth(double exponent) {
  if (exponent < -0.3) return "falling";
  if (exponent < 0.3) return "constant";
  if (exponent < 0.65) return "less than linear";
  return exponent < 1.35 ? "linear" : "worse than linear";
}

// By the slope in log-log terms over the last step that at least doubles the size, where a fixed
// cost matters least.
Finding DescribeGrowth(const BySize& sizes) {
  std::string latencies;
  bool busy = false;
  for (const auto& [tables, cost] : sizes) {
    latencies += InColumn(cost.is_over_budget ? fmt::format("> {:g} s", cost.micros / 1e6)
                                              : FormatMicros(cost.micros));
    busy = busy || cost.row->Flags(metric::kMachineBusy);
  }
  const auto& [tables, largest] = *sizes.rbegin();
  std::vector<Fact> facts = {{"name", largest.name}, {"latencies", latencies}};
  if (largest.is_over_budget) return Finding(kGrowthOverBudget, facts).MarkedIf(busy);

  const auto smaller =
      std::find_if(sizes.rbegin(), sizes.rend(), [half = tables / 2](const auto& size) {
        return size.first <= half && !size.second.is_over_budget;
      });
  if (smaller == sizes.rend()) return Finding(kSizesTooClose, facts).MarkedIf(busy);
  const double exponent =
      std::log(largest.micros / smaller->second.micros) / std::log(Ratio(tables, smaller->first));
  facts.insert(facts.end(),
               {{"growth", NameOfGrowth(exponent)}, {"exponent", as::Factor(exponent)}});
  return Finding(kGrowthKnown, facts).MarkedIf(busy);
}

}  // namespace

void ConcludeScaling(const std::vector<Cost>& costs, Conclusions& conclusions) {
  for (const auto& [variant, named] : Arrange(costs)) {
    if (named.front().size() < 2) continue;
    std::string heads;
    for (const auto& [tables, cost] : named.front()) heads += InColumn(FormatCount(tables));
    Finding scaling(kScaling, {{"variant", variant}, {"sizes", heads}});
    for (const BySize& sizes : named) scaling.With(DescribeGrowth(sizes));
    conclusions.over_all_cases.push_back(scaling);
  }
}

void ConcludeScaling(const std::vector<const Row*>& rows, const Metric& time,
                     Conclusions& conclusions) {
  std::vector<Cost> costs;
  for (const Row* row : rows) {
    if (const auto micros = row->Typical(time)) costs.push_back({row->name().phase, row, *micros});
  }
  ConcludeScaling(costs, conclusions);
}

}  // namespace mtbench
