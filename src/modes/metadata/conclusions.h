#pragma once

#include <vector>

#include "mtbench/results/conclusions.h"

namespace mtbench {

// Names the slowest lookup and those that were cancelled, and says how each grows.
void ConcludeLookups(const std::vector<const Row*>& rows, Conclusions& conclusions);

}  // namespace mtbench
