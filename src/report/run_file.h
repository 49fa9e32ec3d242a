#pragma once

#include <string>
#include <string_view>

#include "mtbench/report/run_record.h"
#include "mtbench/results/conclusions.h"

namespace mtbench {

// The run as typed data, for tools/report and tools/compare. docs/output.md has the format.
inline constexpr std::string_view kRunFileName = "mtbench-run.json";
inline constexpr int kRunFileFormatVersion = 1;

// `machine` is a Google Benchmark document, of which it takes the context.
std::string ToRunFile(const RunRecord& record, const Rows& rows, const Conclusions& conclusions,
                      const std::string& machine);

}  // namespace mtbench
