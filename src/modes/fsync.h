#pragma once

#include "mtbench/observe/profiling.h"

namespace mtbench {

// What is known about a create run's syncs. Each part is missing if it could not be had.
struct SyncEvidence {
  double tables = 0;
  double per_second = 0;
  std::optional<double> counted_per_table;  // By status counters.
  std::optional<TracedSyncs> traced;
  std::optional<double> probe_us;
  std::optional<double> unsynced_per_second;  // The same run with syncs suppressed.
  bool machine_busy = false;                  // During either run.
};

struct SyncVerdict {
  Figures figures;
  Findings findings;
};

// The model: a table costs its awaited syncs, one after the other but for the overlap that the
// trace saw, plus what it costs without any sync. docs/modes/fsync.md gives its limits.
SyncVerdict JudgeSyncs(const SyncEvidence& evidence);

}  // namespace mtbench
