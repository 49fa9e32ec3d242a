#include "mtbench/results/conclusions.h"

#include <fmt/format.h>

#include <algorithm>

#include "mtbench/results/paired.h"

namespace mtbench {
namespace {

constexpr FindingKind kNotCompleted{
    "not_completed", "", "Not completed, with {operations} done: {reason}.", Severity::kProblem};
constexpr FindingKind kDidNotKeepUp{
    "overloaded", "", "The server did not keep up with {rate} a second.", Severity::kProblem};

std::string RangeOf(const std::vector<double>& values, Unit unit) {
  const auto [low, high] = std::ranges::minmax(values);
  return fmt::format("{} to {}{}", as::Usual(unit, low).Text(), as::Usual(unit, high).Text(),
                     unit == Unit::kPerSecond ? " a second" : "");
}

std::string SpreadOf(const Row& row, const Metric& metric, std::string_view member) {
  if (const std::vector<double> values = row.Values(metric, member); values.size() > 1)
    return fmt::format("{} runs gave {}.", values.size(), RangeOf(values, metric.unit));
  if (row.Flags(kRounds)) return "Only its ratio to the other side has an interval.";
  const std::vector<double> fifths = row.first().measurement.Trend();
  if (&metric == &metric::kRate && !fifths.empty())
    return fmt::format("Measured once; its fifths ran at {}.", RangeOf(fifths, metric.unit));
  return "Measured once; --benchmark_repetitions shows the spread.";
}

}  // namespace

Headline& Conclusions::AddHeadline(const Row& row, Finding finding) {
  return headlines.emplace_back(Headline{finding.MarkedIf(row.Flags(metric::kMachineBusy)),
                                         row.name().Text(), row.name().apart});
}

Headline& Conclusions::AddHeadline(const Row& row, Finding finding, const Metric& metric,
                                   std::string_view member) {
  Headline& headline = AddHeadline(row, std::move(finding));
  headline.spread = SpreadOf(row, metric, member);
  return headline;
}

void Conclusions::AddPace(const Row& row, const FindingKind& kind) {
  AddHeadline(row,
              {kind,
               {{"operations", as::Count(row.Typical(metric::kOperations).value())},
                {"rate", as::Rate(row.Typical(metric::kRate).value())},
                {"p50", as::Micros(row.Typical(metric::kP50).value())},
                {"p99", as::Micros(row.Typical(metric::kP99).value())}}},
              metric::kRate);
}

void ConcludeProblems(const Row& row, Conclusions& conclusions) {
  for (const Result* result : row.results) {
    if (!result->error || result->figures.Has(metric::kBudget)) continue;
    conclusions.AddHeadline(row, {kNotCompleted,
                                  {{"operations", as::Count(result->measurement.operations)},
                                   {"reason", Split(*result->error, '\n').front()}}});
    break;
  }
  if (row.first().summarised && row.Typical(metric::kOverloaded) > 0) {
    conclusions.AddHeadline(
        row, {kDidNotKeepUp, {{"rate", as::Rate(row.Typical(metric::kTargetRate).value())}}});
  }
}

}  // namespace mtbench
