#pragma once

#include <atomic>
#include <ctime>

#include "mtbench/base/units.h"

namespace mtbench {

// When the workers of a crew stop. Any thread may bring these moments forward.
struct Limits {
  // Whether it has become pointless to sleep until then.
  bool Exclude(Clock::time_point moment) const {
    return moment >= cutoff.load() || moment > end.load();
  }

  // Of the schedule. Steps that were due before it may be unsent.
  std::atomic<Clock::time_point> end;
  // No step begins that is due at or after this.
  std::atomic<Clock::time_point> cutoff{Clock::time_point::max()};
  // For the lead: when the last other crew left.
  std::atomic<Clock::time_point> alone_since{Clock::time_point::max()};
};

// A thread that sleeps looks at the limits this often.
inline constexpr std::chrono::milliseconds kLongestNap(50);

// What Clock::now() reads, without the call into the C++ library around it.
inline Clock::time_point Now() {
  timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return Clock::time_point(std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec));
}

}  // namespace mtbench
