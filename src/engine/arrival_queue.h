#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>

#include "mtbench/base/random.h"
#include "mtbench/engine/engine.h"

namespace mtbench {

// The planned starts of an open loop. All workers of a crew take them from here in order, each when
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

}  // namespace mtbench
