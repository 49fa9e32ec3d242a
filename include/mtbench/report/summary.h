#pragma once

#include <string>
#include <vector>

#include "mtbench/observe/result.h"

namespace mtbench {

// What people read on standard output.

std::string SummariseCase(const CaseReport& report);
std::string FormatFindings(const std::vector<Finding>& findings);

// The rows of a sweep as ratios with their spread. Empty if there is nothing to compare.
std::string SetSideBySide(const std::vector<CaseReport>& reports);

}  // namespace mtbench
