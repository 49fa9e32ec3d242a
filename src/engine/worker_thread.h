#pragma once

#include <cmath>
#include <memory>

#include "engine/event_loop.h"
#include "mtbench/base/random.h"
#include "mtbench/engine/engine.h"

namespace mtbench {

// The planned starts of an open loop. All workers of a pool take them from here in order, each when
// it is free, as requests wait for any connection of a pool. An arrival is a time in mean gaps. It
// is worked out from the one before it, so a backlog takes no memory, and taking one no lock.
class alignas(64) ArrivalQueue {
 public:
  explicit ArrivalQueue(const Schedule& schedule)
      : rate_(schedule.steps_per_second.value()),
        arrivals_(schedule.arrivals),
        seed_(schedule.seed),
        earlier_(Seconds(schedule.earlier)),
        next_(schedule.next_arrival.value_or(arrivals_ == Arrivals::kEven ? 0 : After(0))) {}

  double Take() {
    double taken = next_.load(std::memory_order_relaxed);
    while (!next_.compare_exchange_weak(taken, After(taken), std::memory_order_relaxed)) {
    }
    return taken;
  }

  // From the start of the run. Negative for one that an earlier run has left over.
  double SecondsTo(double arrival) const { return arrival / rate_ - earlier_; }

  // Whether one that was due within so many seconds from the start has not been taken.
  bool HasBacklogAt(double seconds) const { return SecondsTo(next_.load()) < seconds; }

  // Empties the queue, and gives how many were still due within so many seconds from the start.
  // There can be billions, so for Poisson arrivals that is the expected number.
  uint64_t Close(double seconds) {
    const double left = (earlier_ + seconds) * rate_ - next_.exchange(HUGE_VAL);
    return static_cast<uint64_t>(std::ceil(std::max(0.0, left)));
  }

 private:
  double After(double arrival) const {
    if (arrivals_ == Arrivals::kEven) return arrival + 1;
    const double gap = -std::log1p(-Random(seed_, std::bit_cast<uint64_t>(arrival)).Fraction());
    // A gap that is lost in rounding would be drawn again for ever.
    return std::nextafter(arrival + gap, HUGE_VAL);
  }

  double rate_;
  Arrivals arrivals_;
  uint64_t seed_;
  double earlier_;
  std::atomic<double> next_;
};

// One thread's timed loop and its tallies. Run and the plain fields belong to that thread until it
// is joined; the counter and the recorders may be read at any time.
struct alignas(64) WorkerThread {
  // One worker's part in an open loop.
  struct OpenLoop {
    ArrivalQueue* queue;
    double arrival;  // The one that it has taken from there, and not started yet.
  };

  // Steps `worker` until it finishes or meets its limits. Passes on what it throws. With a
  // event loop, each of the thread's workers is in here at once.
  void Run(const Worker& worker, std::optional<OpenLoop>& loop, Clock::time_point start,
           const Limits& limits);

  std::unique_ptr<EventLoop> event_loop;  // If it has several workers.

  SingleWriterCounter operations;
  LatencyRecorder latency;
  LatencyRecorder service_time;
  std::vector<LatencyRecorder> latency_by_kind;
  std::unique_ptr<LatencyRecorder> accompanied;  // If it leads other pools.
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

}  // namespace mtbench
