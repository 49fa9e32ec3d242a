#pragma once

#include <string>

#include "mtbench/cli/plan.h"

namespace mtbench {

// What the plan would do, with sample SQL. Starts no sandbox, and only reads from a user's server.
std::string DescribePlan(const Plan& plan);

}  // namespace mtbench
