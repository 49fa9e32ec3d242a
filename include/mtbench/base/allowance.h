#pragma once

#include <algorithm>
#include <optional>

#include "mtbench/base/units.h"

namespace mtbench {

// Time that runs from now on, and may be unlimited.
class Allowance {
 public:
  explicit Allowance(std::optional<Duration> time) : time_(time) {}

  std::optional<Duration> left() const {
    if (!time_) return std::nullopt;
    return std::max(Duration(), *time_ - (Clock::now() - began_));
  }
  bool is_over() const { return left() == Duration(); }

  // A share of what is left.
  Allowance Part(double share) const {
    const std::optional<Duration> rest = left();
    return Allowance(rest ? std::optional(FromSeconds(share * Seconds(*rest))) : std::nullopt);
  }

 private:
  std::optional<Duration> time_;
  Clock::time_point began_ = Clock::now();
};

}  // namespace mtbench
