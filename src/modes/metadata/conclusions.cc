#include "modes/metadata/conclusions.h"

#include <algorithm>

#include "mtbench/results/scaling.h"

namespace mtbench {
namespace {

constexpr FindingKind kSlowestLookup{
    "slowest_lookup", "", "The slowest metadata query that finished was {name}, at {p50}."};
constexpr FindingKind kCancelledLookups{
    "cancelled_lookups", "",
    "These queries took over {budget} in some case, and were cancelled: {names}.",
    Severity::kProblem};

// A lookup that overran it in any repetition leaves only a lower bound.
std::optional<double> OverrunBudget(const Row& row) {
  for (const Result* result : row.results) {
    if (const auto budget = result->figures.Find(metric::kBudget)) return budget;
  }
  return std::nullopt;
}

double MedianOf(const Row& row) { return row.Typical(metric::kP50).value_or(0); }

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
  std::vector<Cost> costs;
  for (const Row* row : rows) {
    const std::optional<double> budget = OverrunBudget(*row);
    if (budget || row->is_measured())
      costs.push_back(
          {row->name().phase, row, budget.value_or(MedianOf(*row)), budget.has_value()});
  }
  ConcludeScaling(costs, conclusions);
}

}  // namespace mtbench
