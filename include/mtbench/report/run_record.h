#pragma once

#include <deque>
#include <string>
#include <vector>

#include "mtbench/results/result.h"

namespace mtbench {

// All that a run has produced so far.
struct RunRecord {
  size_t repetitions = 1;
  Context context;                 // The client's, and that of the first trial with each key.
  std::deque<TrialReport> trials;  // Each with only the context in which it differs.
  std::vector<std::string> warnings;
  std::vector<Skip> skipped;
};

}  // namespace mtbench
