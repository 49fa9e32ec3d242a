#include "mtbench/stats/timeline.h"

#include <algorithm>

namespace mtbench {

void Timeline::Add(Duration elapsed, uint64_t operations) {
  constexpr size_t kMaxPoints = 1024;
  if (points_.size() > kMaxPoints) {
    for (size_t i = 0; 2 * i < points_.size(); ++i) points_[i] = points_[2 * i];
    points_.resize((points_.size() + 1) / 2);
    stride_ *= 2;
  }
  if (added_++ % stride_ != 0) points_.pop_back();
  points_.push_back({Seconds(elapsed), static_cast<double>(operations)});
}

std::vector<double> Timeline::RatesByShare(size_t parts) const {
  const double share = Ratio(points_.back().operations, parts);
  if (points_.size() < 2 * parts || share < 1) return {};
  std::vector<double> rates;
  for (size_t part = 0; part < parts; ++part) {
    const double done = share * static_cast<double>(part);
    rates.push_back(Ratio(share, SecondsUntil(done + share) - SecondsUntil(done)));
  }
  return rates;
}

double Timeline::SecondsUntil(double operations) const {
  const auto after = std::find_if(points_.begin() + 1, points_.end() - 1, [&](const Point& point) {
    return point.operations >= operations;
  });
  const Point& before = *(after - 1);
  const double way = Ratio(operations - before.operations, after->operations - before.operations);
  return before.seconds + way * (after->seconds - before.seconds);
}

}  // namespace mtbench
