#include "mtbench/base/watchdog.h"

#include <fmt/format.h>

#include <fstream>

#include "mtbench/base/process_stat.h"

namespace mtbench {
namespace {

void AddEffortOf(pid_t pid, ProcessEffort& effort) {
  if (const std::optional<ProcessStat> stat = ProcessStat::Read(pid))
    effort.cpu += stat->cpu + stat->cpu_of_ended_children;
  // Asynchronous I/O shows only in the counters of the disk, and cached I/O only in the others.
  std::ifstream io(fmt::format("/proc/{}/io", pid));
  std::string counter;
  for (uint64_t count = 0; io >> counter >> count;) {
    if (counter == "rchar:" || counter == "wchar:" || counter == "read_bytes:" ||
        counter == "write_bytes:") {
      effort.bytes += count;
    }
  }
  std::ifstream children(fmt::format("/proc/{0}/task/{0}/children", pid));
  for (pid_t child = 0; children >> child;) AddEffortOf(child, effort);
}

}  // namespace

ProcessEffort ProcessEffort::Of(const std::vector<pid_t>& pids) {
  ProcessEffort effort;
  for (const pid_t pid : pids) AddEffortOf(pid, effort);
  return effort;
}

bool ProcessEffort::IsProgressFrom(const ProcessEffort& earlier, Duration period) const {
  constexpr int kIdleCpuPercent = 3;
  constexpr uint64_t kIdleBytes = 32 * kKiB;
  // The sums fall when a process ends, which is progress too.
  return cpu < earlier.cpu || bytes < earlier.bytes ||
         cpu - earlier.cpu > period * kIdleCpuPercent / 100 || bytes - earlier.bytes > kIdleBytes;
}

Watchdog::Watchdog(std::vector<pid_t> pids, Duration patience)
    : pids_(std::move(pids)), patience_(patience), at_last_progress_(ProcessEffort::Of(pids_)) {}

bool Watchdog::HasStalled() {
  const Clock::time_point now = Clock::now();
  if (now - last_look_ < patience_ / 10) return false;
  last_look_ = now;
  if (const ProcessEffort effort = ProcessEffort::Of(pids_);
      effort.IsProgressFrom(at_last_progress_, patience_)) {
    at_last_progress_ = effort;
    last_progress_ = now;
  }
  return now - last_progress_ >= patience_;
}

}  // namespace mtbench
