#pragma once

#include <string>
#include <vector>

#include "mtbench/observe/result.h"

namespace mtbench {

// The rows of a sweep as ratios with their spread: of the rate, or of latency where the rate was
// fixed. Empty if there is nothing to compare.
std::string SetSideBySide(const std::vector<CaseReport>& reports);

}  // namespace mtbench
