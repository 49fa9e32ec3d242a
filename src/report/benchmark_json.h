#pragma once

#include <string>

#include "mtbench/report/run_record.h"
#include "mtbench/results/rows.h"

namespace mtbench {

// The whole run so far, written by Google Benchmark's own reporter. That library keeps the context
// in a global, so a key keeps the value that it first had in this process.
std::string ToBenchmarkJson(const RunRecord& record, const Rows& rows,
                            const Findings& over_all_cases);

// A document without rows, for what the library says of this machine. Call before the other.
std::string EmptyBenchmarkJson();

}  // namespace mtbench
