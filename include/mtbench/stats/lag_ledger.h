#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "mtbench/base/units.h"

namespace mtbench {

// Numbered beats, from 1, that are sent and later seen in order. A beat's lag is the time between.
class LagLedger {
 public:
  void Send(Clock::time_point now) { unseen_.push_back(now); }
  // All up to this one, as far as they have been sent.
  void See(uint64_t beat, Clock::time_point now);

  // For how long the oldest unseen beat has waited. Nothing if all were seen.
  std::optional<Duration> Wait(Clock::time_point now) const;
  // The longest lag since the last call, be it of a beat that is still waiting.
  Duration TakeLongest(Clock::time_point now);

  const std::vector<double>& lags_us() const { return lags_us_; }
  Clock::time_point last_arrival() const { return last_arrival_; }

 private:
  std::deque<Clock::time_point> unseen_;
  std::vector<double> lags_us_;
  Duration longest_{};
  Clock::time_point last_arrival_;
};

}  // namespace mtbench
