#pragma once

#include <atomic>

#include "mtbench/engine/engine.h"

namespace mtbench {

// One worker's timed loop and its tallies. Run and the plain fields belong to the worker's thread
// until it is joined; the counter and the recorders may be read at any time.
struct alignas(64) Lane {
  // Where this lane's steps lie in an open loop: lanes take the planned steps in turn.
  struct Turn {
    size_t index = 0;
    size_t lanes = 1;
  };

  // Steps `worker` until it finishes, the schedule ends or `stop` is set. Passes on what it throws.
  void Run(const Worker& worker, const Schedule& schedule, Turn turn, Clock::time_point start,
           const std::atomic<bool>& stop);

  SingleWriterCounter operations;
  LatencyRecorder latency;
  LatencyRecorder service_time;
  uint64_t steps_unsent = 0;

 private:
  void RunClosedLoop(const Worker& worker, Clock::time_point end, const std::atomic<bool>& stop);
  void RunOpenLoop(const Worker& worker, const Schedule& schedule, Turn turn,
                   Clock::time_point start, const std::atomic<bool>& stop);
};

}  // namespace mtbench
