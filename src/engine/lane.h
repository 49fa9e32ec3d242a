#pragma once

#include <memory>
#include <vector>

#include "engine/arrival_queue.h"
#include "engine/switchboard.h"
#include "mtbench/engine/engine.h"

namespace mtbench {

// One thread's timed loop and its tallies. Run and the plain fields belong to that thread until it
// is joined; the counter and the recorders may be read at any time.
struct alignas(64) Lane {
  // One worker's part in an open loop.
  struct OpenLoop {
    ArrivalQueue* queue;
    double arrival;  // The one that it has taken from there, and not started yet.
  };

  // Steps `worker` until it finishes or meets its limits. Passes on what it throws. With a
  // switchboard, each of the lane's workers is in here at once.
  void Run(const Worker& worker, std::optional<OpenLoop>& loop, Clock::time_point start,
           const Limits& limits);

  std::unique_ptr<Switchboard> switchboard;  // If it has several workers.

  SingleWriterCounter operations;
  LatencyRecorder latency;
  LatencyRecorder service_time;
  std::vector<LatencyRecorder> latency_by_kind;
  std::unique_ptr<LatencyRecorder> accompanied;  // If it leads other crews.
  uint64_t steps_sent = 0;
  uint64_t steps_unsent = 0;
  Duration cpu{};

 private:
  void RunClosedLoop(const Worker& worker, const Limits& limits);
  void RunOpenLoop(const Worker& worker, OpenLoop& loop, Clock::time_point start,
                   const Limits& limits);
  void Record(StepResult step, Clock::time_point due, Clock::time_point ended,
              const Limits& limits);
  Clock::time_point SleepUntil(Clock::time_point moment, const Limits& limits) const;
};

Duration ThreadCpuTime();

}  // namespace mtbench
