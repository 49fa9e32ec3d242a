#pragma once

#include <vector>

#include "mtbench/results/conclusions.h"

namespace mtbench {

// Names the slowest lookup, and those that were cancelled. For each that was measured at several
// sizes of catalog, gives its median latency at each, and whether that is constant, linear or
// worse. Rows that differ in another label are kept apart.
void ConcludeLookups(const std::vector<const Row*>& rows, Conclusions& conclusions);

}  // namespace mtbench
