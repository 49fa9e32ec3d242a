#include "mtbench/stats/sample.h"

#include <algorithm>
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

}  // namespace mtbench
