#pragma once

#include <string>
#include <vector>

#include "mtbench/observe/result.h"

namespace mtbench {

// What people read on standard output.

std::string SummariseCase(const CaseReport& report);
std::string FormatFindings(const std::vector<Finding>& findings);

}  // namespace mtbench
