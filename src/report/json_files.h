#pragma once

#include "mtbench/report/reporter.h"

namespace mtbench {

// The whole run so far, written by Google Benchmark's own reporter. That library keeps the context
// in a global, so a key keeps the value that it first had in this process.
std::string ToBenchmarkJson(const RunRecord& record, const Rows& rows,
                            const Findings& over_all_cases);

// A document without rows, for what the library says of this machine. Call before the other.
std::string EmptyBenchmarkJson();

// The run as typed data, for tools/report and tools/compare. docs/output.md has the format.
inline constexpr std::string_view kRunFileName = "mtbench-run.json";

// `machine` is a Google Benchmark document, of which it takes the context.
std::string ToRunFile(const RunRecord& record, const Rows& rows, const Conclusions& conclusions,
                      const std::string& machine);

}  // namespace mtbench
