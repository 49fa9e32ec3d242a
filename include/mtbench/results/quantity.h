#pragma once

#include <string>

#include "mtbench/base/units.h"
#include "mtbench/results/metric.h"

namespace mtbench {

// A number that knows its unit, and how people should read it.
struct Quantity {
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

// For an extrapolation, which knows no more than two digits.
Quantity RoughNumber(double number);
Quantity RoughBytes(double bytes);
Quantity RoughSeconds(double seconds);

}  // namespace as

}  // namespace mtbench
