#include "mtbench/results/conclusions.h"

namespace mtbench {
namespace {

constexpr FindingKind kNotCompleted{
    "not_completed", "", "Not completed, with {operations} done: {reason}.", Severity::kProblem};
constexpr FindingKind kDidNotKeepUp{
    "overloaded", "", "The server did not keep up with {rate} a second.", Severity::kProblem};

}  // namespace

void Conclusions::AddHeadline(const Row& row, Finding finding) {
  headlines.push_back({finding.MarkedIf(row.Flags(metric::kMachineBusy)), row.name().Text()});
}

void Conclusions::AddPace(const Row& row, const FindingKind& kind) {
  AddHeadline(row, {kind,
                    {{"operations", as::Count(row.Typical(metric::kOperations).value())},
                     {"rate", as::Rate(row.Typical(metric::kRate).value())},
                     {"p99", as::Micros(row.Typical(metric::kP99).value())}}});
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
