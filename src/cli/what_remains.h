#pragma once

#include "cli/options.h"
#include "mtbench/experiment/plan.h"

namespace mtbench {

// For a run that ended early and left a catalog: where that is, and how to resume or remove it.
void SayWhatRemains(const CommandLine& line, const Options& options, const Plan& plan,
                    Console& console);

}  // namespace mtbench
