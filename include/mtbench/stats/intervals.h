#pragma once

#include <optional>
#include <vector>

namespace mtbench {

// Each needs at least one value; the spread of a single value is zero.
double Mean(const std::vector<double>& values);
double Median(const std::vector<double>& values);
double StandardDeviation(const std::vector<double>& values);  // Of a sample: divides by n - 1.
double CoefficientOfVariation(const std::vector<double>& values);

inline constexpr double kConfidence = 0.95;

struct Interval {
  bool Holds(double value) const { return low <= value && value <= high; }

  double low = 0;
  double high = 0;
};

struct Estimate {
  // These three need the interval.
  double low() const { return interval.value().low; }
  double high() const { return interval.value().high; }
  Estimate Inverse() const { return {1 / value, Interval{1 / high(), 1 / low()}}; }

  double value = 0;
  std::optional<Interval> interval;  // Absent if there are too few values to know their spread.
};

// How far Student's t interval reaches to either side.
double Margin(double squared_error, double freedom, double confidence = kConfidence);

// With Student's t interval, from two values on.
Estimate EstimateMean(const std::vector<double>& values);

// The geometric mean of `other` over that of `base`, with Welch's t interval on the logarithms from
// three values a side on. Nothing unless both have values, and all are positive. tools/compare sets
// two runs against each other in the same way.
std::optional<Estimate> EstimateRatio(const std::vector<double>& base,
                                      const std::vector<double>& other);

}  // namespace mtbench
