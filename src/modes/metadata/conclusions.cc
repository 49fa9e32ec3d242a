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
constexpr FindingKind kFailedLookups{
    "failed_lookups", "", "These queries failed in some case: {names}.", Severity::kProblem};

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

std::string NamesOfLookups(const std::vector<const Row*>& rows) {
  std::vector<std::string> names;
  for (const Row* row : rows) {
    if (std::count(names.begin(), names.end(), row->name().phase) == 0)
      names.push_back(row->name().phase);
  }
  return Join(names, ", ");
}

void ConcludeCancelled(std::vector<const Row*> rows, Conclusions& conclusions) {
  std::erase_if(rows, [](const Row* row) { return !OverrunBudget(*row); });
  if (rows.empty()) return;
  conclusions.AddHeadline(*rows.front(),
                          {kCancelledLookups,
                           {{"budget", as::Micros(OverrunBudget(*rows.front()).value())},
                            {"names", NamesOfLookups(rows)}}});
}

void ConcludeFailed(std::vector<const Row*> rows, Conclusions& conclusions) {
  std::erase_if(rows, [](const Row* row) {
    return OverrunBudget(*row) || row->whole.size() == row->results.size();
  });
  if (!rows.empty())
    conclusions.AddHeadline(*rows.front(), {kFailedLookups, {{"names", NamesOfLookups(rows)}}});
}

}  // namespace

void ConcludeLookups(const std::vector<const Row*>& rows, Conclusions& conclusions) {
  ConcludeSlowest(rows, conclusions);
  ConcludeCancelled(rows, conclusions);
  ConcludeFailed(rows, conclusions);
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
