#pragma once

#include "mtbench/cli/plan.h"
#include "mtbench/report/console.h"

namespace mtbench {

// Runs every case of the plan, the repetitions interleaved, and reports as it goes. If a case
// fails, this saves what there is and then throws.
void RunPlan(const Plan& plan, Console& console);

}  // namespace mtbench
