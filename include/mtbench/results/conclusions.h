#pragma once

#include "mtbench/results/result.h"

namespace mtbench {

// What a report opens with: a whole sentence, from the medians of a row's repetitions.
struct Headline {
  Finding finding;
  std::string row;       // Whose figures back it.
  std::string apart;     // What tells that row's case from the others of a sweep.
  std::string spread{};  // How well it is known, unless the sentence says so itself.
};

// What the trials of a run show together.
struct Conclusions {
  Headline& AddHeadline(const Row& row, Finding finding);
  // With the spread of the figure that it rests on.
  Headline& AddHeadline(const Row& row, Finding finding, const Metric& metric,
                        std::string_view member = "");
  // How fast a measured row's operations went. `kind` words {operations}, {rate}, {p50} and {p99}.
  void AddPace(const Row& row, const FindingKind& kind);

  std::vector<Headline> headlines;
  std::vector<Action> actions{};
  Findings over_all_cases{};
};

// The headlines that a row of any mode can have: that it was not completed, or was overloaded.
void ConcludeProblems(const Row& row, Conclusions& conclusions);

// Recommends the fastest of the settings, layouts or engines that were compared, if it is clearly
// faster than the first.
void ConcludeChoices(const Rows& rows, Conclusions& conclusions);

// A time that one row gives for something.
struct Cost {
  std::string name;
  const Row* row;
  double micros;
  bool is_over_budget = false;  // If so, `micros` is the budget.
};

// For each name that was measured at several sizes of catalog, gives its time at each, and whether
// that is constant, linear or worse. Rows that differ in another label are kept apart.
void ConcludeScaling(const std::vector<Cost>& costs, Conclusions& conclusions);
// The same for one figure of the rows that have it, under the names of their phases.
void ConcludeScaling(const std::vector<const Row*>& rows, const Metric& time,
                     Conclusions& conclusions);

}  // namespace mtbench
