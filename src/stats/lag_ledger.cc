#include "mtbench/stats/lag_ledger.h"

#include <algorithm>
#include <utility>

namespace mtbench {

void LagLedger::See(uint64_t beat, Clock::time_point now) {
  for (; lags_us_.size() < beat && !unseen_.empty(); unseen_.pop_front()) {
    const Duration lag = now - unseen_.front();
    lags_us_.push_back(Micros(lag));
    longest_ = std::max(longest_, lag);
    last_arrival_ = now;
  }
}

std::optional<Duration> LagLedger::Wait(Clock::time_point now) const {
  if (unseen_.empty()) return std::nullopt;
  return now - unseen_.front();
}

Duration LagLedger::TakeLongest(Clock::time_point now) {
  return std::max(std::exchange(longest_, {}), Wait(now).value_or(Duration()));
}

}  // namespace mtbench
