#include "modes/metadata/scaling.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace mtbench {
namespace {

constexpr FindingKind kScaling{"scaling", "Scaling", "{variant}\ntables                {sizes}"};
constexpr FindingKind kGrowthKnown{"growth", "",
                                   "{name:<22}{latencies}  {growth} (exponent {exponent})"};
constexpr FindingKind kGrowthOverBudget{
    "growth_unknown", "", "{name:<22}{latencies}  over the budget", Severity::kProblem};
constexpr FindingKind kSizesTooClose{
    "growth_unknown", "", "{name:<22}{latencies}  sizes too close to tell", Severity::kCaveat};
constexpr FindingKind kSlowestLookup{
    "slowest_lookup", "", "The slowest metadata query that finished was {name}, at {p50}."};
constexpr FindingKind kCancelledLookups{
    "cancelled_lookups", "",
    "These queries took over {budget} in some case, and were cancelled: {names}.",
    Severity::kProblem};

using BySize = std::map<uint64_t, const Row*>;

// A lookup that overran it in any repetition leaves only a lower bound.
std::optional<double> OverrunBudget(const Row& row) {
  for (const Result* result : row.results) {
    if (const auto budget = result->figures.Find(metric::kBudget)) return budget;
  }
  return std::nullopt;
}

double MedianOf(const Row& row) { return row.Typical(metric::kP50).value_or(0); }

// By the other labels, then by lookup in the order of the run.
std::map<std::string, std::vector<BySize>> Arrange(const std::vector<const Row*>& rows) {
  std::map<std::string, std::vector<BySize>> variants;
  for (const Row* row : rows) {
    if (!row->is_measured() && !OverrunBudget(*row)) continue;
    std::vector<std::string> others;
    for (const auto& [key, value] : row->name().labels) {
      if (key != "tables" && key != "tenants") others.push_back(fmt::format("{}:{}", key, value));
    }
    std::vector<BySize>& lookups = variants[Join(others, " ")];
    auto lookup = std::find_if(lookups.begin(), lookups.end(), [&](const BySize& known) {
      return known.begin()->second->name().phase == row->name().phase;
    });
    if (lookup == lookups.end()) lookup = lookups.emplace(lookup);
    (*lookup)[ParseCount(row->name().Label("tables")).value_or(0)] = row;
  }
  return variants;
}

const char* NameOfGrowth(double exponent) {
  if (exponent < 0.3) return "constant";
  if (exponent < 0.65) return "less than linear";
  return exponent < 1.35 ? "linear" : "worse than linear";
}

// By the slope in log-log terms over the last step that at least doubles the size, where the fixed
// cost of a query matters least.
Finding DescribeGrowth(const BySize& sizes) {
  std::string latencies;
  bool busy = false;
  for (const auto& [tables, row] : sizes) {
    const auto budget = OverrunBudget(*row);
    latencies += fmt::format(
        " {:>9}", budget ? fmt::format("> {:g} s", *budget / 1e6) : FormatMicros(MedianOf(*row)));
    busy = busy || row->Flags(metric::kMachineBusy);
  }
  const auto& [tables, largest] = *sizes.rbegin();
  std::vector<Fact> facts = {{"name", largest->name().phase}, {"latencies", latencies}};
  if (OverrunBudget(*largest)) return Finding(kGrowthOverBudget, facts).MarkedIf(busy);

  const auto smaller =
      std::find_if(sizes.rbegin(), sizes.rend(), [half = tables / 2](const auto& size) {
        return size.first <= half && !OverrunBudget(*size.second);
      });
  if (smaller == sizes.rend()) return Finding(kSizesTooClose, facts).MarkedIf(busy);
  const double exponent = std::log(MedianOf(*largest) / MedianOf(*smaller->second)) /
                          std::log(Ratio(tables, smaller->first));
  facts.insert(facts.end(),
               {{"growth", NameOfGrowth(exponent)}, {"exponent", as::Factor(exponent)}});
  return Finding(kGrowthKnown, facts).MarkedIf(busy);
}

void ConcludeSlowest(const std::vector<const Row*>& rows, Conclusions& conclusions) {
  const Row& slowest = **std::max_element(rows.begin(), rows.end(), [](const Row* a, const Row* b) {
    return MedianOf(*a) < MedianOf(*b);
  });
  if (!slowest.is_measured()) return;
  conclusions.AddHeadline(
      slowest,
      {kSlowestLookup, {{"name", slowest.name().phase}, {"p50", as::Micros(MedianOf(slowest))}}});
}

void ConcludeCancelled(std::vector<const Row*> rows, Conclusions& conclusions) {
  std::erase_if(rows, [](const Row* row) { return !OverrunBudget(*row); });
  if (rows.empty()) return;
  std::vector<std::string> names;
  for (const Row* row : rows) {
    if (std::count(names.begin(), names.end(), row->name().phase) == 0)
      names.push_back(row->name().phase);
  }
  conclusions.AddHeadline(*rows.front(),
                          {kCancelledLookups,
                           {{"budget", as::Micros(OverrunBudget(*rows.front()).value())},
                            {"names", Join(names, ", ")}}});
}

}  // namespace

void ConcludeLookups(const std::vector<const Row*>& rows, Conclusions& conclusions) {
  ConcludeSlowest(rows, conclusions);
  ConcludeCancelled(rows, conclusions);
  for (const auto& [variant, lookups] : Arrange(rows)) {
    if (lookups.front().size() < 2) continue;
    std::string sizes;
    for (const auto& [tables, row] : lookups.front())
      sizes += fmt::format(" {:>9}", FormatCount(tables));
    Finding scaling(kScaling, {{"variant", variant}, {"sizes", sizes}});
    for (const BySize& lookup : lookups) scaling.With(DescribeGrowth(lookup));
    conclusions.over_all_cases.push_back(scaling);
  }
}

}  // namespace mtbench
