#pragma once

#include "mtbench/results/conclusions.h"

namespace mtbench {

// Sets the traffic of `result`, while chores went on beside it, against the same traffic `alone`.
void ReportSuffering(const std::vector<std::string>& chores, const Snapshot& alone, Result& result);

// The headline of such a row. Any other gets none.
void ConcludeSuffering(const Row& row, Conclusions& conclusions);

}  // namespace mtbench
