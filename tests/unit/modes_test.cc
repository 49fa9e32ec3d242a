#include <gtest/gtest.h>

#include "modes/cache/limits.h"
#include "modes/cache/miss_costs.h"
#include "modes/fsync/sync_model.h"
#include "modes/growth/decay.h"
#include "mtbench/modes/mode.h"
#include "mtbench/results/wording.h"

namespace mtbench {
namespace {

double FigureOf(const Figures& figures, const std::string& name) {
  return figures.by_name().at(name).value;
}

// A server on which an operation takes 100 us, an open-table miss 40 more, and a definition 300
// more.
CachePoint ModelPoint(double missed, double loaded, uint64_t active = 0) {
  return {.active = active,
          .mean_us = 100 + 40 * missed + 300 * loaded,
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

TEST(MissCosts, ComeFromThePointsAroundTheCliffs) {
  const CostPoints points({ModelPoint(0, 0, 1), ModelPoint(0, 0, 2), ModelPoint(0.3, 0, 3),
                           ModelPoint(0.5, 0.1, 4), ModelPoint(0.7, 0.5, 5),
                           ModelPoint(0.9, 0.8, 6)});
  EXPECT_EQ(points.holding->active, 2);
  EXPECT_EQ(points.open_only->active, 3);
  EXPECT_EQ(points.both->active, 5);
  EXPECT_TRUE(Contains(Word(*ExplainLackOfCosts(CostPoints({ModelPoint(0, 0)}))), "saw no misses"));
  EXPECT_TRUE(
      Contains(Word(*ExplainLackOfCosts(CostPoints({ModelPoint(1, 0)}))), "no point was free"));
}

TEST(MissCosts, AreWithinTheNoiseIfTheirIntervalIncludesZero) {
  const CostPoints points({ModelPoint(0, 0, 10), ModelPoint(0.5, 0.5, 20)});
  const auto word = [&](double first, double second) {
    Result result;
    return Word(ReportCosts(points, {{.overall = first}, {.overall = second}}, result).at(0));
  };
  EXPECT_TRUE(Contains(word(100, 140), "at 20: within the noise (-134 to 374 us)"))
      << word(100, 140);
  EXPECT_TRUE(Contains(word(666, 670), "at 20: 668 us (643 to 693)")) << word(666, 670);
}

TEST(CacheCurve, NamesEachCliffWithItsEvidence) {
  CacheLimits limits{ServerInfo(Dialect("8.4.2"))};
  limits.innodb_open_files = 100;
  const CacheCurve curve = {{.active = 1000,
                             .rates = {.misses = 0.75,
                                       .definition_loads = 0.5,
                                       .dictionary_reads = 9,
                                       .page_reads = 1,
                                       .open_files = 100}}};
  std::string text;
  for (const Cliff& cliff : FindCliffs(curve, limits)) text += Word(cliff.Describe());
  for (const char* part : {"open-table cache, near 250 tables", "definition cache, near 500 tables",
                           "Innodb_system_rows_read 9.00", "buffer pool, by 1,000 tables",
                           "Innodb_num_open_files at 100"}) {
    EXPECT_TRUE(Contains(text, part)) << text;
  }
  EXPECT_TRUE(Contains(Word(limits.AdviceFor(1000, 1024)),
                       "table_definition_cache=1200\nand with a descriptor limit of 2410"));
  EXPECT_TRUE(Contains(Word(limits.AdviceFor(600'000, 1024)),
                       "MySQL 8.4 caches at most 524,288; split them"));
}

TEST(SyncModel, GivesThePossibleGainAndNoYesOrNo) {
  const Findings findings =
      JudgeSyncs({.tables = 100, .per_second = 100, .unsynced_per_second = 177}).findings;
  EXPECT_TRUE(Contains(Word(findings.at(1)), "up to 1.8 times the rate")) << Word(findings.at(1));
  EXPECT_TRUE(Word(findings.at(2)).starts_with("a disk with faster syncs"));
}

TEST(SyncModel, AddsTheSyncsToTheWorkWithoutThem) {
  const TracedSyncs traced{.total = 1200, .awaited = 1000, .awaited_us = 2e6, .busy_us = 1e6};
  const SyncVerdict verdict = JudgeSyncs({.tables = 100,
                                          .per_second = 90,
                                          .traced = traced,
                                          .probe_us = 500,
                                          .unsynced_per_second = 1000});
  EXPECT_DOUBLE_EQ(FigureOf(verdict.figures, "sync_limit_per_second"), 100);
  EXPECT_NEAR(FigureOf(verdict.figures, "predicted_per_second"), 1e6 / 11'000, 1e-9);
  EXPECT_DOUBLE_EQ(FigureOf(verdict.figures, "sync_wait_share"), 0.91);
  EXPECT_EQ(Word(verdict.findings.at(1)),
            "100 tables/s: 10.0 awaited syncs of 2.00 ms each, 2.00 at a time");
}

TEST(SyncModel, GivesNoVerdictFromACountAlone) {
  const SyncVerdict verdict = JudgeSyncs({.tables = 100, .per_second = 90, .counted_per_table = 4});
  EXPECT_FALSE(verdict.figures.by_name().contains("sync_bound"));
  EXPECT_TRUE(Word(verdict.findings.back()).starts_with("unknown"));
}

TEST(Decay, RecoversAPlantedFall) {
  // A thousand rows a second while they fit into the pool, and a quarter of that afterwards.
  std::vector<GrowthPoint> points(1);
  for (int second = 1; second <= 20; ++second) {
    const double rows = points.back().rows + (second <= 5 ? 1000 : 250);
    points.push_back({.seconds = static_cast<double>(second), .rows = rows, .bytes = rows * kKiB});
  }
  Result result;
  ReportDecay(points, 5000 * kKiB, result);
  EXPECT_DOUBLE_EQ(FigureOf(result.figures, "rate_kept"), 0.25);
  EXPECT_DOUBLE_EQ(FigureOf(result.figures, "fell_at_bytes"), 4000 * kKiB);
  EXPECT_EQ(Word(result.findings.at(0)),
            "25% of the early rate of 1,000 rows/s remained\nit stayed below 75% from 3.91 MiB on");

  Result fitted;
  ReportDecay(points, kGiB, fitted);
  EXPECT_TRUE(fitted.figures.by_name().empty());
}

Result Lookup(const char* tables, int millis) {
  Result result{.name = {"metadata", "scrape", {{"tables", tables}}}};
  const auto recorder = std::make_unique<LatencyRecorder>();
  recorder->Record(std::chrono::milliseconds(millis));
  recorder->AddTo(result.measurement.latency);
  return result;
}

TEST(Scaling, TellsConstantFromLinearFromWorse) {
  for (const auto& [factor, verdict] :
       {std::pair{1, "constant"}, {10, "  linear"}, {100, "worse than linear"}}) {
    const std::deque<TrialReport> trials = {
        {.results = {Lookup("1000", 1), Lookup("10000", factor)}}};
    EXPECT_TRUE(Contains(Word(Conclude(GroupRows(trials)).over_all_cases.at(0)), verdict))
        << verdict;
  }
}

TEST(Scaling, TakesALookupThatOverranOnceForALowerBound) {
  Result overrun = Lookup("10000", 1);
  overrun.error = "more than 3 s";
  overrun.figures.Set(metric::kBudget, 3e6);
  const std::deque<TrialReport> trials = {
      {.results = {Lookup("1000", 4), Lookup("10000", 2), overrun}}};
  const Conclusions conclusions = Conclude(GroupRows(trials));
  EXPECT_TRUE(Contains(Word(conclusions.over_all_cases.at(0)), "> 3 s  over the budget"));
  ASSERT_EQ(conclusions.headlines.size(), 2);
  EXPECT_EQ(conclusions.headlines[0].row, "metadata/scrape/tables:1000");
  EXPECT_TRUE(Word(conclusions.headlines[1].finding)
                  .ends_with("over 3.00 s in some case, and were cancelled: scrape."));
}

}  // namespace

}  // namespace mtbench
