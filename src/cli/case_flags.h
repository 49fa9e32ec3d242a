#pragma once

#include <string>
#include <vector>

#include "mtbench/experiment/case.h"

#include "cli/combinations.h"

namespace mtbench {

// Reads the flags that can differ from case to case. Adds to `warnings`. Throws UsageError.
Case MakeCase(const Combination& combination, std::vector<std::string>& warnings);

}  // namespace mtbench
