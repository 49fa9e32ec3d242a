#pragma once

#include <vector>

#include "mtbench/flags/arguments.h"
#include "mtbench/results/row_name.h"

namespace mtbench {

// Arguments with one value for each flag that takes a list.
struct Combination {
  Arguments arguments;
  Labels varied;
  size_t side = 0;  // With --paired: its value in the first list that has two.
};

// Every combination of the lists, and of --vary-option, which turns into --server-option. Cases
// that can share a server and a catalog come next to each other. Throws UsageError above 1,000 of
// them.
std::vector<Combination> Combine(const Arguments& arguments);

}  // namespace mtbench
