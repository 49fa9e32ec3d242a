#include "mtbench/base/statistics.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "mtbench/base/units.h"

namespace mtbench {

double Mean(const std::vector<double>& values) {
  return Ratio(std::accumulate(values.begin(), values.end(), 0.0), values.size());
}

double Median(const std::vector<double>& values) {
  std::vector<double> sorted = values;
  std::sort(sorted.begin(), sorted.end());
  return (sorted[(sorted.size() - 1) / 2] + sorted[sorted.size() / 2]) / 2;
}

double StandardDeviation(const std::vector<double>& values) {
  const double mean = Mean(values);
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return std::sqrt(Ratio(squares, values.size() - 1));
}

double CoefficientOfVariation(const std::vector<double>& values) {
  return Ratio(StandardDeviation(values), Mean(values));
}

Estimate EstimateMean(const std::vector<double>& values) {
  // By degrees of freedom, from 1. Beyond the table its last entry errs on the wide side.
  constexpr std::array kT = {12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228};
  const double t = kT.at(std::min(values.size() - 1, kT.size()) - 1);
  const double margin = t * StandardDeviation(values) / std::sqrt(values.size());
  const double mean = Mean(values);
  return {.value = mean, .low = mean - margin, .high = mean + margin};
}

}  // namespace mtbench
