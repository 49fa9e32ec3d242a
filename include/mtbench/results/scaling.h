#pragma once

#include <string>
#include <vector>

#include "mtbench/results/conclusions.h"

namespace mtbench {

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
