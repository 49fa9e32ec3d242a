#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "mtbench/base/cpus.h"
#include "mtbench/engine/worker.h"
#include "mtbench/stats/measurement.h"

namespace mtbench {

struct Schedule {
  // Without a duration the run lasts until every worker has finished.
  std::optional<Duration> duration{};
  // An open loop: steps are planned at this total rate, and latency counts from the planned start.
  // Without it each worker starts a step as soon as its last one has ended.
  std::optional<double> steps_per_second{};
};

// The workers of one activity. Their threads are pinned to `cpus` in turn.
struct Crew {
  Workers workers;
  Schedule schedule{};
  CpuList cpus{};
  // With fewer threads than workers, those take turns whenever one waits through its SocketWaiter.
  size_t most_threads = SIZE_MAX;
  size_t kinds = 0;         // Of step, each with a histogram of its own.
  bool is_awaited = false;  // If so, the lead's schedule is drawn out until this crew has finished.
};

// One operation, on the calling thread. It may have gone on for a time before.
Measurement TimeOnce(const std::function<void()>& operation, Duration head_start = {});

inline constexpr std::chrono::milliseconds kTick(100);

// Called every kTick on the thread that called RunCrews, with what the first crew has done.
// Throwing ends the run.
using Watcher = std::function<void(const Snapshot&)>;

// Starts all crews together, waits for them, and gives a measurement for each. The first leads:
// once it has ended, the others take only the steps that were due by then. A run that fails ends
// for all, and still returns what was measured until then.
std::vector<Measurement> RunCrews(const std::vector<Crew>& crews, const Watcher& watcher);

}  // namespace mtbench
