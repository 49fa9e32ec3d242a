#pragma once

#include <exception>
#include <functional>
#include <optional>

#include "mtbench/base/cpus.h"
#include "mtbench/base/units.h"
#include "mtbench/engine/histogram.h"
#include "mtbench/engine/timeline.h"
#include "mtbench/engine/worker.h"

namespace mtbench {

struct Schedule {
  // Without a duration the run lasts until every worker has finished.
  std::optional<Duration> duration{};
  // An open loop: steps are planned at this total rate, and latency counts from the planned start.
  // Needs a duration. Without it each worker starts a step as soon as its last one has ended.
  std::optional<double> steps_per_second{};
};

// What all workers have done so far.
struct Snapshot {
  Duration elapsed{};
  uint64_t operations = 0;
  Histogram latency;
};

// What the CPUs of client and server did during a run. The engine leaves it to its caller.
struct MachineLoad {
  Duration capacity{};  // The time, once for each of those CPUs. Zero if nothing is known.
  Duration foreign{};   // Taken by other processes and by the hypervisor.
  Duration server{};
};

struct Measurement : Snapshot {
  Histogram service_time;     // Open loop only: from the real start of each step.
  uint64_t steps_unsent = 0;  // Open loop only: planned, but not started before the end.
  Duration cpu{};             // Of all workers together.
  double busiest_cpu = 0;     // The highest share of one CPU that workers took, from 0 to 1.
  MachineLoad machine;
  Timeline timeline;
  std::exception_ptr failure;  // The first thing that ended the run early, if any did.

  double PerSecond() const { return Ratio(operations, Seconds(elapsed)); }

  // Adds a run that came before or after this one. The timeline is not extended.
  void Append(const Measurement& other);
};

// One operation, on the calling thread.
Measurement TimeOnce(const std::function<void()>& operation);

// Called ten times a second on the thread that called RunWorkers. Throwing ends the run.
using Watcher = std::function<void(const Snapshot&)>;

// Gives each worker a thread, pins those to `cpus` in turn, starts them together and waits for
// them. A run that fails still returns what was measured until then.
Measurement RunWorkers(const Workers& workers, const Schedule& schedule, const CpuList& cpus,
                       const Watcher& watcher);

}  // namespace mtbench
