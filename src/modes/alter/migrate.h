#pragma once

#include <memory>

#include "mtbench/experiment/workload.h"

namespace mtbench {

// Runs a script once in every tenant. Throws UsageError if that holds no change.
std::unique_ptr<Workload> MakeMigration(UserScript script, const WalkOptions& options,
                                        uint64_t project_to);

}  // namespace mtbench
