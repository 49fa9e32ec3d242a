#pragma once

#include <string>
#include <vector>

#include "mtbench/cli/plan.h"
#include "mtbench/cli/sweep.h"

namespace mtbench {

// Reads the flags that can differ from case to case. Adds to `warnings`. Throws UsageError.
Case MakeCase(const Combination& combination, std::vector<std::string>& warnings);

// The CPUs that `flag` lists, which this process must be allowed to use. Empty if it is absent.
CpuList ReadCpus(const Arguments& arguments, const Flag& flag);

}  // namespace mtbench
