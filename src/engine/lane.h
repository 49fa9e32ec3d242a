#pragma once

#include <atomic>

#include "mtbench/engine/engine.h"

namespace mtbench {

// No step begins that is due at or after this moment. Any thread may bring it forward.
using Cutoff = std::atomic<Clock::time_point>;

// One worker's timed loop and its tallies. Run and the plain fields belong to the worker's thread
// until it is joined; the counter and the recorders may be read at any time.
struct alignas(64) Lane {
  // Where this lane's steps lie in an open loop: lanes take the planned steps in turn.
  struct Turn {
    size_t index = 0;
    size_t lanes = 1;
  };

  // Steps `worker` until it finishes, the schedule ends or it is cut off. Passes on what it throws.
  void Run(const Worker& worker, const Schedule& schedule, Turn turn, Clock::time_point start,
           const Cutoff& cutoff);

  SingleWriterCounter operations;
  LatencyRecorder latency;
  LatencyRecorder service_time;
  uint64_t steps_unsent = 0;
  Duration cpu{};

 private:
  void RunClosedLoop(const Worker& worker, Clock::time_point end, const Cutoff& cutoff);
  void RunOpenLoop(const Worker& worker, double rate, Turn turn, Clock::time_point start,
                   Clock::time_point end, const Cutoff& cutoff);
};

Duration ThreadCpuTime();

}  // namespace mtbench
