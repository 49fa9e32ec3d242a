#pragma once

#include <string>
#include <vector>

#include "mtbench/results/rows.h"

namespace mtbench {

// What a report opens with: a whole sentence, from the medians of a row's repetitions.
struct Headline {
  Finding finding;
  std::string row;  // Whose figures back it.
};

// What the trials of a run show together.
struct Conclusions {
  void AddHeadline(const Row& row, Finding finding);
  // How fast a measured row's operations went. `kind` words {operations}, {rate} and {p99}.
  void AddPace(const Row& row, const FindingKind& kind);

  std::vector<Headline> headlines;
  Findings over_all_cases;
};

// The headlines that a row of any mode can have: that it was not completed, or was overloaded.
void ConcludeProblems(const Row& row, Conclusions& conclusions);

}  // namespace mtbench
