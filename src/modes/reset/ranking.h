#pragma once

#include <vector>

#include "mtbench/results/conclusions.h"

namespace mtbench {

// For each size of catalog, ranks the ways that gave a clean schema, with their layouts and other
// settings, and names the fastest. Then says how each grows.
void ConcludeResets(const std::vector<const Row*>& rows, Conclusions& conclusions);

}  // namespace mtbench
