#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "mtbench/engine/chooser.h"

namespace mtbench {
namespace {

constexpr int kDraws = 100'000;

std::vector<double> SharesOf(Popularity popularity, uint64_t items, size_t worker = 0,
                             size_t workers = 1) {
  Chooser chooser(popularity, items, worker, workers, Random(7, worker));
  std::vector<double> shares(items);
  for (int i = 0; i < kDraws; ++i) shares.at(chooser.Next()) += 1.0 / kDraws;
  return shares;
}

double SumOfFirst(const std::vector<double>& shares, int count) {
  return std::accumulate(shares.begin(), shares.begin() + count, 0.0);
}

TEST(Chooser, UniformIsEven) {
  for (const double share : SharesOf({Distribution::kUniform}, 10)) EXPECT_NEAR(share, 0.1, 0.004);
}

TEST(Chooser, ZipfFollowsItsLaw) {
  for (const double exponent : {0.5, 0.99, 1.0, 2.0}) {
    const std::vector<double> shares = SharesOf({Distribution::kZipf, exponent}, 50);
    double total = 0;
    for (int k = 1; k <= 50; ++k) total += std::pow(k, -exponent);
    for (int k = 1; k <= 50; ++k)
      EXPECT_NEAR(shares[k - 1], std::pow(k, -exponent) / total, 0.005) << exponent;
  }
}

TEST(Chooser, ParetoGivesItsShareToTheRest) {
  EXPECT_NEAR(SumOfFirst(SharesOf({Distribution::kPareto}, 100), 20), 0.8, 0.005);
  EXPECT_NEAR(SumOfFirst(SharesOf({Distribution::kPareto, 1, 0.95}, 100), 5), 0.95, 0.005);
}

TEST(Chooser, LocalKeepsEachWorkerToItsSlice) {
  const std::vector<double> shares = SharesOf({Distribution::kLocal}, 10, 1, 3);
  for (size_t item = 0; item < 10; ++item) EXPECT_EQ(shares[item] > 0, item >= 3 && item < 6);
  EXPECT_NEAR(SharesOf({Distribution::kLocal}, 2, 7, 8)[1], 1, 1e-6);
}

TEST(Chooser, SequentialGoesRound) {
  Chooser chooser({Distribution::kSequential}, 4, 1, 2, Random(0, 0));
  for (const uint64_t expected : {2, 3, 0, 1, 2}) EXPECT_EQ(chooser.Next(), expected);
}

TEST(Random, RepeatsWithItsSeedAndStreamAlone) {
  EXPECT_EQ(Random(1, 2).Next(), Random(1, 2).Next());
  EXPECT_NE(Random(1, 2).Next(), Random(2, 1).Next());
  EXPECT_NE(Random(1, 2).Next(), Random(1, 3).Next());
}

}  // namespace

}  // namespace mtbench
