#pragma once

#include <cstdint>
#include <optional>

#include "mtbench/results/finding.h"

namespace mtbench {

// What a server has done between its start and a phase.
struct EarlierWork {
  uint64_t tables_created = 0;
  uint64_t pool_bytes = 0;
};

// Why the growth of a server's resident memory over `tables` new tables would be another in the
// next run, and what would give a figure. Nothing if it repeats. Pure.
std::optional<Finding> DoubtMemoryGrowth(const EarlierWork& earlier, uint64_t tables,
                                         uint64_t growth);

}  // namespace mtbench
