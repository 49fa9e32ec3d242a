#include <gtest/gtest.h>

#include "modes/cache/cache.h"
#include "modes/fsync.h"
#include "modes/growth.h"
#include "mtbench/modes/mode.h"

namespace mtbench {
namespace {

double FigureOf(const Figures& figures, const std::string& name) {
  return figures.by_name().at(name).value;
}

CacheLimits MySqlLimits(uint64_t max_connections = 151) {
  CacheLimits limits{ServerInfo(Dialect("8.4.2"))};
  limits.table_open_cache = limits.innodb_open_files = 4000;
  limits.instances = 16;
  limits.open_tables = 250;
  limits.table_definition_cache = limits.definitions = 2000;
  limits.dictionary = limits.connections = max_connections;
  limits.schemas = 256;
  limits.pool_pages = 8192;
  return limits;
}

CacheLimits MariaDbLimits() {
  CacheLimits limits{ServerInfo(Dialect("10.11.6-MariaDB"))};
  limits.table_open_cache = limits.open_tables = limits.definitions = 2000;
  limits.table_definition_cache = 400;
  limits.innodb_open_files = 2000;
  limits.pool_pages = 8192;
  return limits;
}

// A server on which an operation takes 100 us, an open-table miss 40 more, a dictionary miss 600
// more and 18 rows, and a definition 300 more.
CachePoint ModelPoint(const CacheLimits& limits, const CacheLoad& load) {
  const auto beyond = [&](uint64_t held) { return std::max(0.0, 1 - Ratio(held, load.active)); };
  const uint64_t open = load.table_open_cache == 0
                            ? limits.open_tables
                            : load.table_open_cache / limits.OpenCacheFor(1, limits.instances);
  const double missed = beyond(open);
  const double reread = beyond(std::max(open, limits.dictionary.value_or(load.active)));
  const double loaded = beyond(std::max(open, limits.table_definition_cache));
  return {.active = load.active,
          .operations = 1000,
          .mean_us = 100 + 40 * missed + 600 * reread + 300 * loaded,
          .rates = {.misses = missed, .definition_loads = loaded, .dictionary_reads = 18 * reread}};
}

CacheCurve ModelCurve(const CacheLimits& limits, uint64_t tables = 8000) {
  CacheCurve curve;
  for (const uint64_t active : limits.Points(tables, tables))
    curve.push_back(ModelPoint(limits, {active}));
  return curve;
}

MissCosts ModelCosts(const CacheLimits& limits, const CostPlan& plan) {
  TurnBlock block;
  for (const auto& group : plan.Groups()) {
    for (const CacheLoad& load : group) block[load] = {ModelPoint(limits, load)};
  }
  return CostsOf(plan, block);
}

// What is said of a server that works by `real`, and reports `shown`.
struct ModelSurvey {
  ModelSurvey(const CacheLimits& real, const CacheLimits& shown, bool may_set_global,
              uint64_t tables = 8000) {
    const CacheCurve curve = ModelCurve(real, tables);
    plan = PlanCosts(curve, shown, may_set_global).value();
    const MissCosts costs = ModelCosts(real, plan);
    result.measurement.operations = 1;
    text = Word(ReportCosts(plan, {costs, costs}, result).at(0));
    for (const Cliff& cliff : FindCliffs(curve, shown))
      result.figures.Set(kCliffTables, cliff.capacity.value_or(cliff.first_point), cliff.cache);
  }

  // -1 if it was not reported.
  int64_t Cost(const std::string& kind) const {
    const std::string name = kind + "_cost_us";
    return result.figures.by_name().contains(name) ? std::llround(FigureOf(result.figures, name))
                                                   : -1;
  }

  std::string Headline() const {
    const std::deque<TrialReport> trials = {{.results = {result}}};
    Conclusions conclusions;
    ConcludeCosts(GroupRows(trials).at(0), conclusions);
    return Word(conclusions.headlines.at(0).finding);
  }

  CostPlan plan;
  Result result;
  std::string text;
};

TEST(MissCosts, RecoverThePlantedOnesWhicheverCacheGivesOutFirst) {
  for (const uint64_t connections : {20, 151, 1000, 3000}) {
    const ModelSurvey survey(MySqlLimits(connections), MySqlLimits(connections), true);
    EXPECT_EQ(survey.Cost("open_miss"), 40) << survey.text;
    EXPECT_EQ(survey.Cost("dictionary_miss"), 600) << survey.text;
    EXPECT_EQ(survey.Cost("definition_miss"), 300) << survey.text;
    EXPECT_EQ(survey.plan.lowers_open_cache(), connections < 250);
    EXPECT_EQ(survey.plan.entanglement, Entanglement::kNone);
  }
}

TEST(MissCosts, HaveNoDictionaryOnMariaDb) {
  const ModelSurvey survey(MariaDbLimits(), MariaDbLimits(), true);
  EXPECT_EQ(survey.Cost("miss"), 340);
  EXPECT_EQ(survey.Cost("open_miss"), 40);
  EXPECT_EQ(survey.Cost("dictionary_miss"), -1);
  EXPECT_EQ(survey.Cost("definition_miss"), 300);
  EXPECT_TRUE(Contains(survey.text, "alone, at 266 with table_open_cache=67: 40")) << survey.text;
  EXPECT_TRUE(survey.Headline().ends_with(
      "near 2,000 active tables, and a miss adds 340 us to a select of 100 us."))
      << survey.Headline();
}

TEST(MissCosts, NameMaxConnectionsInTheHeadline) {
  const std::string headline = ModelSurvey(MySqlLimits(), MySqlLimits(), true).Headline();
  EXPECT_TRUE(Contains(headline, "takes 600 us: max_connections lets its cache hold 151."))
      << headline;
}

TEST(MissCosts, StayTogetherIfNoSettingMayChange) {
  const ModelSurvey mysql(MySqlLimits(), MySqlLimits(), false);
  EXPECT_FALSE(mysql.plan.lowers_open_cache());
  EXPECT_EQ(mysql.Cost("open_miss"), -1);
  EXPECT_EQ(mysql.Cost("dictionary_miss"), -1);
  EXPECT_EQ(mysql.Cost("definition_miss"), 300);
  EXPECT_TRUE(Contains(mysql.text, "--allow-set-global would tell")) << mysql.text;
  EXPECT_TRUE(Contains(mysql.Headline(), "includes rereading the dictionary"));

  const ModelSurvey mariadb(MariaDbLimits(), MariaDbLimits(), false);
  EXPECT_EQ(mariadb.Cost("miss"), 340);
  EXPECT_TRUE(mariadb.plan.contrasts.empty());
}

TEST(MissCosts, DistrustAMaxConnectionsThatChangedAfterStartUp) {
  for (const auto& [real, shown] : {std::pair{151, 3000}, {3000, 151}}) {
    const ModelSurvey survey(MySqlLimits(real), MySqlLimits(shown), true);
    EXPECT_EQ(survey.Cost("dictionary_miss"), -1);
    EXPECT_EQ(survey.Cost("open_miss"), real == 151 ? -1 : 40);
    EXPECT_EQ(survey.Cost("definition_miss"), 300);
    EXPECT_TRUE(Contains(survey.text, "do not fit max_connections")) << survey.text;
  }
}

TEST(MissCosts, LeaveOutTheDictionaryIfTheCurveEndsJustPastIt) {
  const ModelSurvey survey(MySqlLimits(), MySqlLimits(), true, 300);
  EXPECT_EQ(survey.Cost("open_miss"), 40);
  EXPECT_EQ(survey.Cost("dictionary_miss"), -1);
  EXPECT_TRUE(Contains(survey.text, "more --tables")) << survey.text;
}

TEST(MissCosts, NeedPointsWithAndWithoutMisses) {
  const CacheLimits limits = MySqlLimits();
  for (const auto& [active, why] :
       {std::pair{100U, "saw no misses"}, {900U, "no point was free"}}) {
    const CacheCurve curve = {ModelPoint(limits, {active})};
    EXPECT_FALSE(PlanCosts(curve, limits, true));
    EXPECT_TRUE(Contains(Word(ExplainLackOfCosts(curve)), why));
  }
}

TEST(MissCosts, AreWithinTheNoiseIfTheirIntervalIncludesZero) {
  const auto word = [&](std::optional<double> first, double second) {
    Result result;
    const CostPlan plan{.holding = {10}, .deepest = {20}};
    return Word(ReportCosts(plan, {{.overall = first}, {.overall = second}}, result).at(0));
  };
  EXPECT_TRUE(Contains(word(100, 140), "at 20: within the noise (-134 to 374 us)"))
      << word(100, 140);
  EXPECT_TRUE(Contains(word(666, 670), "at 20: 668 us (643 to 693)")) << word(666, 670);
  EXPECT_TRUE(Contains(word(std::nullopt, 670), "at 20: too few missed; raise --time"));
}

TEST(CacheCurve, NamesEachCliffWithItsEvidence) {
  CacheLimits limits = MySqlLimits();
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
                           "dictionary cache, near 250 tables",
                           "Innodb_system_rows_read 9.00 (max_connections=151 makes it hold 151",
                           "buffer pool, by 1,000 tables", "Innodb_num_open_files at 100"}) {
    EXPECT_TRUE(Contains(text, part)) << text;
  }
}

TEST(CacheAdvice, CoversTheTableCachesAndTheDictionary) {
  const auto advise = [](const CacheLimits& limits, const CacheDemand& demand) {
    return Word(AdviseOnCaches(demand, ModelCurve(limits), limits));
  };
  const std::string advice = advise(MySqlLimits(), {1000, 500, 1024});
  for (const char* part :
       {"table_open_cache=1200 table_open_cache_instances=1 table_definition_cache=2000 "
        "max_connections=1200 schema_definition_cache=600\nand with a descriptor limit of 3610",
        "not tried; once filled, they may take 30 MiB more"}) {
    EXPECT_TRUE(Contains(advice, part)) << advice;
  }
  EXPECT_FALSE(Contains(advise(MySqlLimits(5000), {1000, 10, 1024}), "max_connections"));
  EXPECT_FALSE(Contains(advise(MariaDbLimits(), {4000, 4000, 1024}), "max_connections"));
  EXPECT_TRUE(Contains(advise(MySqlLimits(), {200, 2, 1024}), "the present settings hold 200"));
  EXPECT_TRUE(Contains(advise(MySqlLimits(), {600'000, 1, 1024}),
                       "MySQL 8.4 caches at most 524,288; split them"));
}

TEST(CacheAdvice, CoversThePoolAndTheOpenFilesWhereTheTableCachesHold) {
  CacheLimits limits = MariaDbLimits();
  limits.open_tables = 100'000;
  // Two pages for each table, of which the pool holds half: 256 MiB, and a margin.
  const CacheCurve curve = {
      {.active = 100, .rates = {.page_reads = 0}},
      {.active = 8192, .rates = {.page_reads = 1, .open_files = 2000, .free_pages = 0}}};
  EXPECT_TRUE(Contains(Word(AdviseOnCaches({8192}, curve, limits)),
                       "with\n  innodb_buffer_pool_size=402653184 innodb_open_files=9100\n"));
  EXPECT_TRUE(Contains(Word(AdviseOnCaches({100}, curve, limits)), "present settings hold"));
}

TEST(CacheTimetable, TakesChanceForSteadiness) {
  const auto window = [](uint64_t operations, double misses) {
    return CachePoint{.operations = operations, .rates = {.misses = misses}};
  };
  EXPECT_TRUE(AreSteady(window(100, 0.2), window(100, 0.28)));
  EXPECT_FALSE(AreSteady(window(10'000, 0.2), window(10'000, 0.28)));
}

TEST(CacheTimetable, ToursOnlyTheSmallSets) {
  for (const CacheLimits& limits : {MySqlLimits(), MariaDbLimits()}) {
    const CostPlan plan = PlanCosts(ModelCurve(limits, 1'000'000), limits, true).value();
    for (const auto& group : plan.Groups()) {
      for (const CacheLoad& load : group) EXPECT_EQ(NeedsTour(load, group), load.active < 2000);
    }
  }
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
