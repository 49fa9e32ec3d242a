#pragma once

#include "mtbench/observe/observers.h"

namespace mtbench {

// Totals since the start of an insert load.
struct GrowthPoint {
  double seconds = 0;
  double rows = 0;
  double bytes = 0;
  double page_reads = 0;
  double page_writes = 0;
};

// Says how much of the early rate remained once the data had outgrown the buffer pool. `points` are
// a second apart, and the first is the start.
void ReportDecay(const std::vector<GrowthPoint>& points, double pool_bytes, Result& result);

}  // namespace mtbench
