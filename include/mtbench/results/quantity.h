#pragma once

#include <string>

#include "mtbench/base/units.h"
#include "mtbench/results/metric.h"

namespace mtbench {

// A number that knows its unit, and how people should read it.
struct Quantity {
  std::string Text() const { return format(value); }

  double value;
  Unit unit;
  std::string (*format)(double value);
};

namespace as {

Quantity Count(double count);    // 1,000,000
Quantity Number(double number);  // 12.5
Quantity Fine(double number);    // 0.001
Quantity Factor(double factor);  // 1.77
Quantity Rate(double per_second);
Quantity Bytes(double bytes);
Quantity Share(double share);
Quantity Time(Duration time);
Quantity Micros(double micros);
Quantity Usual(Unit unit, double value);  // The one of these that goes with the unit.

// For an extrapolation, which knows no more than two digits.
Quantity RoughNumber(double number);
Quantity RoughBytes(double bytes);
Quantity RoughSeconds(double seconds);

}  // namespace as

}  // namespace mtbench
