#pragma once

#include <vector>

namespace mtbench {

// Each needs at least one value; the spread of a single value is zero.
double Mean(const std::vector<double>& values);
double Median(const std::vector<double>& values);
double StandardDeviation(const std::vector<double>& values);  // Of a sample: divides by n - 1.
double CoefficientOfVariation(const std::vector<double>& values);

}  // namespace mtbench
