#pragma once

#include <string>
#include <vector>

#include "mtbench/observe/result.h"

namespace mtbench {

// For each phase that was measured at several sizes of catalog: its median latency at each, and
// whether that is constant, linear or worse. Rows that differ in another label are kept apart.
std::vector<Finding> DescribeScaling(const std::vector<const Result*>& results);

}  // namespace mtbench
