#pragma once

#include "mtbench/results/result.h"

namespace mtbench {

// What a measured row says of the side that sent its load.

// Whether the client's threads, or one of its ranks, have limited the figures.
void JudgeClient(size_t connections, Result& result);
// Each rank's part, if there were several.
void DescribeRanks(Result& result);
// For workers that went through a proxy.
void DescribeOutages(Result& result);

}  // namespace mtbench
