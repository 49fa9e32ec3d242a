#pragma once

#include <vector>

#include "mtbench/base/units.h"

namespace mtbench {

// How many operations were done by when, in bounded memory: a long run thins its points out.
class Timeline {
 public:
  // Both must not decrease from call to call.
  void Add(Duration elapsed, uint64_t operations);

  // Operations per second within each of `parts` equal shares of the operations. Empty if the run
  // was too short to tell the shares apart.
  std::vector<double> RatesByShare(size_t parts) const;

 private:
  friend void Fields(Timeline& timeline, const class Field& field);
  struct Point {
    double seconds = 0;
    double operations = 0;
  };

  double SecondsUntil(double operations) const;

  std::vector<Point> points_{Point{}};  // The last is always the latest.
  size_t stride_ = 1;
  size_t added_ = 0;
};

}  // namespace mtbench
