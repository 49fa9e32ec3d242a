#include "mtbench/results/quantity.h"

#include <fmt/format.h>

#include <cmath>

namespace mtbench::as {

Quantity Count(double count) {
  return {count, Unit::kCount, [](double value) { return FormatCount(std::llround(value)); }};
}

Quantity Number(double number) { return {number, Unit::kNumber, FormatNumber}; }

Quantity Fine(double number) {
  return {number, Unit::kNumber, [](double value) { return fmt::format("{:.3f}", value); }};
}

Quantity Factor(double factor) {
  return {factor, Unit::kNumber, [](double value) { return fmt::format("{:.2f}", value); }};
}

Quantity Rate(double per_second) { return {per_second, Unit::kPerSecond, FormatNumber}; }
Quantity Bytes(double bytes) { return {bytes, Unit::kBytes, FormatBytes}; }
Quantity Share(double share) { return {share, Unit::kShare, FormatPercent}; }
Quantity Time(Duration time) { return Micros(mtbench::Micros(time)); }
Quantity Micros(double micros) { return {micros, Unit::kMicros, FormatMicros}; }

Quantity Usual(Unit unit, double value) {
  if (unit == Unit::kCount) return Count(value);
  if (unit == Unit::kMicros) return Micros(value);
  if (unit == Unit::kBytes) return Bytes(value);
  if (unit == Unit::kShare) return Share(value);
  return {value, unit, FormatNumber};
}

Quantity RoughNumber(double number) { return {number, Unit::kNumber, FormatRoughNumber}; }
Quantity RoughBytes(double bytes) { return {bytes, Unit::kBytes, FormatRoughBytes}; }
Quantity RoughSeconds(double seconds) { return {seconds, Unit::kSeconds, FormatRoughSeconds}; }

}  // namespace mtbench::as
