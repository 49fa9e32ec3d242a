#include "mtbench/stats/intervals.h"

#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numeric>

#include "mtbench/base/units.h"

namespace mtbench {
namespace {

double FreedomOf(const std::vector<double>& values) {
  return static_cast<double>(values.size() - 1);
}

// Of the mean.
double SquaredError(const std::vector<double>& values) {
  return Ratio(std::pow(StandardDeviation(values), 2), values.size());
}

std::optional<std::vector<double>> Logarithms(std::vector<double> values) {
  if (values.empty() || *std::ranges::min_element(values) <= 0) return std::nullopt;
  for (double& value : values) value = std::log(value);
  return values;
}

}  // namespace

double Mean(const std::vector<double>& values) {
  return Ratio(std::accumulate(values.begin(), values.end(), 0.0), values.size());
}

double Median(const std::vector<double>& values) {
  std::vector<double> sorted = values;
  std::ranges::sort(sorted);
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

double Margin(double squared_error, double freedom, double confidence) {
  const boost::math::students_t distribution(freedom);
  return quantile(distribution, (1 + confidence) / 2) * std::sqrt(squared_error);
}

Estimate EstimateMean(const std::vector<double>& values) {
  const double mean = Mean(values);
  if (values.size() < 2) return {mean};
  const double margin = Margin(SquaredError(values), FreedomOf(values));
  return {mean, Interval{mean - margin, mean + margin}};
}

std::optional<Estimate> EstimateRatio(const std::vector<double>& base,
                                      const std::vector<double>& other) {
  constexpr size_t kLeastForInterval = 3;
  const auto below = Logarithms(base);
  const auto above = Logarithms(other);
  if (!below || !above) return std::nullopt;
  const double difference = Mean(*above) - Mean(*below);
  if (std::min(base.size(), other.size()) < kLeastForInterval)
    return Estimate{std::exp(difference)};

  const double a = SquaredError(*below);
  const double b = SquaredError(*above);
  const double freedom =
      Ratio((a + b) * (a + b), a * a / FreedomOf(base) + b * b / FreedomOf(other));
  const double margin = freedom > 0 ? Margin(a + b, freedom) : 0;
  return Estimate{std::exp(difference),
                  Interval{std::exp(difference - margin), std::exp(difference + margin)}};
}

}  // namespace mtbench
