#pragma once

#include <nlohmann/json_fwd.hpp>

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

// Says where most of a profiled row's time went, over its repetitions.
void ConcludeTimeSplit(const Row& row, Conclusions& conclusions);

// Where the CPU time of a cpu.json went, by stage of the server's work. If the row has a time
// split, shares are of its latency, and background threads are apart; else they are of all samples.
Findings CpuByStage(const nlohmann::json& profile, const Result& result);

// The same by function.
Finding HottestCode(const nlohmann::json& profile, const Result& result);

// One row of locks.json.
struct LockWait {
  std::string kind;
  std::string name;
  std::string caller;  // Empty if unknown.
  uint64_t waits = 0;
  double total_us = 0;
  double statement_us = 0;  // For how long it kept statements blocked, if the source can tell.
  std::string stage{};      // Of the server's work; empty if unknown.
};

inline constexpr FindingKind kLockWaits{"lock_waits", "Lock waits", ""};

// A finding with the costliest few of `waits` as its details. They are ranked by their share of
// `latency_us`, the whole of a row's time split, or without one by the time of all threads.
Finding LongestWaits(const FindingKind& kind, std::vector<LockWait> waits,
                     std::optional<double> latency_us);

// Names the lock that a profiled row waited for the most, over its repetitions, if that took
// enough of its time to matter.
void ConcludeLockWaits(const Row& row, Conclusions& conclusions);

}  // namespace mtbench
