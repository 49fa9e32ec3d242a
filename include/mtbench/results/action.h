#pragma once

#include <optional>
#include <string>
#include <vector>

#include "mtbench/results/finding.h"

namespace mtbench {

// Something for the user to do, with the evidence for it.
struct Action {
  Finding finding;                      // Whole sentences.
  std::vector<std::string> settings{};  // Lines for my.cnf.
  std::optional<double> gain{};         // The factor by which the whole load was measured to gain.
  std::string apart{};                  // What tells its case from the others of a sweep.
};

// Puts the largest gain first. Settings that were not tried yield to those that were.
void Rank(std::vector<Action>& actions);

}  // namespace mtbench
