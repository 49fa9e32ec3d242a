#include <gtest/gtest.h>

#include "mtbench/workloads/cache_curve.h"
#include "mtbench/workloads/scaling.h"
#include "mtbench/workloads/sync_model.h"

namespace mtbench {
namespace {

// A server on which an operation takes 100 us, an open-table miss 40 more, and a definition 300
// more.
CachePoint ModelPoint(double missed, double loaded) {
  return {.mean_us = 100 + 40 * missed + 300 * loaded,
          .rates = {.misses = missed, .definition_loads = loaded}};
}

TEST(MissCosts, RecoverThePlantedOnes) {
  const MissCosts costs = CostsOf(ModelPoint(0, 0), ModelPoint(0.5, 0), ModelPoint(0.9, 0.45));
  EXPECT_NEAR(*costs.open_table, 40, 1e-9);
  EXPECT_NEAR(*costs.definition, 300, 1e-9);
  EXPECT_NEAR(*costs.overall, 190, 1e-9);
}

TEST(MissCosts, AreNotSplitWithoutAPointBetweenTheCliffs) {
  const MissCosts costs = CostsOf(ModelPoint(0, 0), std::nullopt, ModelPoint(0.5, 0.5));
  EXPECT_FALSE(costs.open_table || costs.definition);
  EXPECT_NEAR(*costs.overall, 340, 1e-9);
}

TEST(MissCosts, AreWithinTheNoiseIfTheirIntervalIncludesZero) {
  EXPECT_EQ(DescribeCost({124, -54, 302}), "within the noise (-54.0 to 302 us)");
  EXPECT_EQ(DescribeCost({668, 623, 713}), "668 us (623 to 713)");
}

TEST(SyncModel, GivesThePossibleGainAndNoYesOrNo) {
  const auto findings =
      JudgeSyncs({.tables = 100, .per_second = 100, .unsynced_per_second = 177}).findings;
  EXPECT_TRUE(Contains(findings.at(1).text, "up to 1.8 times the rate")) << findings.at(1).text;
  EXPECT_TRUE(findings.at(2).text.starts_with("a disk with faster syncs"));
}

TEST(SyncModel, AddsTheSyncsToTheWorkWithoutThem) {
  const TracedSyncs traced{.total = 1200, .awaited = 1000, .awaited_us = 2e6, .busy_us = 1e6};
  const Counters counters = JudgeSyncs({.tables = 100,
                                        .per_second = 90,
                                        .traced = traced,
                                        .probe_us = 500,
                                        .unsynced_per_second = 1000})
                                .counters;
  EXPECT_DOUBLE_EQ(counters.at("sync_limit_per_second"), 100);
  EXPECT_NEAR(counters.at("predicted_per_second"), 1e6 / 11'000, 1e-9);
  EXPECT_DOUBLE_EQ(counters.at("sync_wait_share"), 0.91);
}

TEST(SyncModel, GivesNoVerdictFromACountAlone) {
  EXPECT_FALSE(JudgeSyncs({.tables = 100, .per_second = 90, .counted_per_table = 4})
                   .counters.contains("sync_bound"));
}

TEST(Scaling, TellsConstantFromLinearFromWorse) {
  for (const auto& [factor, verdict] :
       {std::pair{1, "constant"}, {10, "  linear"}, {100, "worse than linear"}}) {
    std::array<Result, 2> sizes;
    for (const int i : {0, 1}) {
      const auto recorder = std::make_unique<LatencyRecorder>();
      recorder->Record(std::chrono::milliseconds(i == 0 ? 1 : factor));
      recorder->AddTo(sizes[i].measurement.latency);
      sizes[i].labels = {{"tables", i == 0 ? "1000" : "10000"}};
    }
    EXPECT_TRUE(Contains(DescribeScaling({&sizes.front(), &sizes.back()}).at(0).text, verdict))
        << verdict;
  }
}

}  // namespace

}  // namespace mtbench
