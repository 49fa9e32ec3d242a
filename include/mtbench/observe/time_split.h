#pragma once

#include <optional>

#include "mtbench/results/conclusions.h"

namespace mtbench {

// What the threads that serve clients did during a phase, summed. No moment is in two parts, and a
// part that the capture cannot see is absent.
struct SessionTime {
  double cpu_us = 0;
  std::optional<double> cpu_wait_us{};
  std::optional<double> locks_us{};
  std::optional<double> syncs_us{};
  std::optional<double> page_reads_us{};
};

// Gives the row a figure for each part, and one for the rest, which add up to its mean latency.
// Returns the microseconds that they are shares of. If `time` cannot be the row's own, it gives
// the row a caveat instead, and returns nothing.
std::optional<double> ReportTimeSplit(const SessionTime& time, Result& result);

// Empty if the row has no split.
std::optional<double> ShareOfLatencyOnCpu(const Result& result);

// Says where most of a profiled row's time went, over its repetitions.
void ConcludeTimeSplit(const Row& row, Conclusions& conclusions);

}  // namespace mtbench
