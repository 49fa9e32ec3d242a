#include <gtest/gtest.h>

#include <cmath>
#include <numeric>
#include <random>

#include "mtbench/stats/intervals.h"

namespace mtbench {
namespace {

TEST(Statistics, AgreesWithATableOfStudentsT) {
  for (const auto& [count, t] :
       {std::pair{2, 12.706}, {8, 2.365}, {11, 2.228}, {31, 2.042}, {121, 1.980}}) {
    std::vector<double> values(count);
    std::iota(values.begin(), values.end(), 0);
    const Estimate estimate = EstimateMean(values);
    EXPECT_NEAR(
        (estimate.interval->high - estimate.value) * std::sqrt(count) / StandardDeviation(values),
        t, 0.001);
  }
  EXPECT_FALSE(EstimateMean({3}).interval);
  EXPECT_DOUBLE_EQ(Median({4, 1, 3, 2}), 2.5);
  EXPECT_NEAR(StandardDeviation({2, 4, 4, 4, 5, 5, 7, 9}), 2.138, 0.001);
}

TEST(Statistics, ARatiosIntervalCoversTheTruthAsOftenAsItClaims) {
  std::mt19937 random(1);
  const auto sample = [&](double scale, double spread, size_t count) {
    std::vector<double> values(count);
    for (double& value : values) value = scale * std::lognormal_distribution(0.0, spread)(random);
    return values;
  };
  int covered = 0;
  for (int i = 0; i < 2000; ++i) {
    const std::vector<double> base = sample(1, 0.2, 5);
    covered += EstimateRatio(base, sample(0.8, 0.05, 9))->interval->Holds(0.8) ? 1 : 0;
  }
  EXPECT_NEAR(covered, 1900, 35);
}

TEST(Statistics, ARatioClaimsNoMoreThanItsValuesKnow) {
  EXPECT_NEAR(EstimateRatio({1, 4}, {6})->value, 3, 1e-9);
  EXPECT_FALSE(EstimateRatio({1, 4}, {5, 6, 7})->interval);
  EXPECT_FALSE(EstimateRatio({}, {1}) || EstimateRatio({1}, {0}));
  EXPECT_NEAR(EstimateRatio({2, 2, 2}, {3, 3, 3})->interval->low, 1.5, 1e-9);
}

}  // namespace

}  // namespace mtbench
