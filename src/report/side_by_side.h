#pragma once

#include <string>
#include <vector>

#include "mtbench/results/comparison.h"

namespace mtbench {

// A table of the rates, and one of the latencies at a fixed rate. Empty if there is nothing to
// compare.
std::string SetSideBySide(const std::vector<Comparison>& comparisons);

}  // namespace mtbench
