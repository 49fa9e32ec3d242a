// Upgrades, projections, stalls, the undoing of globals, and a replica's lag.

#include <gtest/gtest.h>

#include <sstream>

#include "modes/upgrade/upgrade.h"
#include "mtbench/modes/shared_flags.h"
#include "mtbench/steps/statement_comparison.h"

namespace mtbench {
namespace {

std::string ObstacleBetween(const char* older, const char* newer) {
  return Dialect(older).ObstacleToUpgrade(Dialect(newer)).value_or("none");
}

TEST(UpgradePath, StopsAtEachLongTermSeriesOfMySql) {
  for (const auto& [older, newer] : {std::pair{"5.7.20", "8.0.33"},
                                     {"8.0.33", "8.0.40"},
                                     {"8.0.33", "8.4.2"},
                                     {"8.1.0", "8.3.0"},
                                     {"8.4.2", "9.6.0"},
                                     {"8.4.2", "9.7.1"},
                                     {"10.3.9-MariaDB", "11.8.2-MariaDB"}})
    EXPECT_EQ(ObstacleBetween(older, newer), "none") << older << " to " << newer;
  EXPECT_TRUE(ObstacleBetween("5.7.20", "9.6.0").ends_with("MySQL 5.7 to 8.0 to 8.4 to 9.6"));
  EXPECT_TRUE(ObstacleBetween("8.3.0", "9.0.1").ends_with("MySQL 8.3 to 8.4 to 9.0"));
  EXPECT_TRUE(Contains(ObstacleBetween("8.0.33", "8.0.32"), "downgrade"));
  EXPECT_TRUE(Contains(ObstacleBetween("8.0.33", "10.11.2-MariaDB"), "two vendors"));
}

TEST(UpgradeStages, FollowTheLogAcrossMidnightAndAddUp) {
  std::istringstream log(
      "a line of the loader\n"
      "2026-01-31T23:59:58.500000+01:00 1 [System] [MY-013576] [InnoDB] a\n"
      "2026-01-31T23:59:59.000000+01:00 1 [System] [MY-013577] [InnoDB] b\n"
      "2026-02-01T00:00:02.000000+01:00 4 [System] [MY-013381] [Server] c\n"
      "2026-02-01T00:01:02.250000+01:00 4 [System] [MY-013381] [Server] d\n");
  std::vector<double> seconds;
  for (const Stage& stage : StagesOfStart(log, 65s)) seconds.push_back(Seconds(stage.time));
  EXPECT_EQ(seconds, (std::vector{0.5, 3.0, 60.25, 1.25}));

  std::istringstream unmarked("2026-01-31 23:59:58 0 [Note] Starting MariaDB\n");
  EXPECT_TRUE(StagesOfStart(unmarked, 1s).empty());
}

std::optional<double> ProjectedDowntime(int empty_seconds, int seconds, uint64_t tables) {
  Result row;
  row.measurement.elapsed = std::chrono::seconds(seconds);
  ProjectDowntime(std::chrono::seconds(empty_seconds), {.tables = tables, .rows = {1}}, 1'000'000,
                  row);
  EXPECT_EQ(row.findings.at(0).kind->id == "projection", row.figures.Has(kProjectedSeconds));
  return row.figures.Find(kProjectedSeconds);
}

TEST(UpgradeProjection, ScalesOnlyTheTablesPartAndNeverNoise) {
  EXPECT_EQ(ProjectedDowntime(8, 28, 10'000), 8 + 20 * 100);
  EXPECT_EQ(ProjectedDowntime(8, 7, 10'000), std::nullopt);
  EXPECT_EQ(ProjectedDowntime(8, 11, 10'000), std::nullopt);
  EXPECT_EQ(ProjectedDowntime(8, 28, 50), std::nullopt);
}

TEST(UpgradeProjection, KeepsThePagesWithinThePool) {
  const UpgradeMemory empty{.peak = 100, .in_pool = 10, .pool_size = 500};
  EXPECT_EQ(ProjectMemory(empty, {130, 20, 500}, 10), 90 + 20 * 10 + 10 + 10 * 10);
  EXPECT_EQ(ProjectMemory(empty, {130, 20, 500}, 1000), 90 + 20 * 1000 + 500);
  EXPECT_EQ(ProjectMemory(empty, {105, 12, 500}, 1000), std::nullopt);
}

std::vector<StatementRun> RunsWith(const std::vector<uint64_t>& values, uint64_t sequence = 0) {
  return Map(values, [&](uint64_t each) {
    return StatementRun{.rows = 1, .values = each, .sequence = sequence};
  });
}

TEST(StatementComparison, RaisesNoAlarmForWhatVariesByItself) {
  using enum Likeness;
  EXPECT_EQ(CompareRuns(RunsWith({1, 1, 1}), RunsWith({2, 2, 2}), false), kOtherRows);
  EXPECT_EQ(CompareRuns(RunsWith({1, 1, 3}), RunsWith({2, 2, 2}), false), kUnknown);
  EXPECT_EQ(CompareRuns(RunsWith({1, 1, 1}), RunsWith({1, 1, 2}), false), kSame);
  EXPECT_EQ(CompareRuns(RunsWith({1, 1}, 5), RunsWith({1, 1}, 6), false), kSame);
  EXPECT_EQ(CompareRuns(RunsWith({1, 1}, 5), RunsWith({1, 1}, 6), true), kOtherOrder);

  const std::vector<StatementRun> failing = {{ServerError(1064, "", "")}};
  EXPECT_EQ(CompareRuns(RunsWith({1}), failing, false), kFails);
  EXPECT_EQ(CompareRuns(failing, failing, false), kUnknown);
  EXPECT_EQ(CompareRuns(RunsWith({1}), {{ServerError(1213, "", "")}}, false), kUnknown);
}

TEST(TenantGate, ClosesOnlyOnceAllHaveLeft) {
  TenantGate gate;
  gate.SingleOut(1);
  std::atomic<bool> is_inside = false;
  const std::jthread worker([&] {
    while (gate.Pass([&] {
      is_inside = true;
      std::this_thread::sleep_for(5ms);
      is_inside = false;
    })) {
    }
  });
  while (gate.passed() == 0) std::this_thread::yield();
  gate.Close();
  EXPECT_FALSE(is_inside);
  EXPECT_FALSE(gate.Pass([] { FAIL(); }));
}

TEST(Projection, NeedsRowsAndStaysNearTheMeasurement) {
  EXPECT_FALSE(ObjectionToProjecting({.tables = 1000, .rows = {1}}, 1'000'000));
  EXPECT_TRUE(ObjectionToProjecting({.tables = 999, .rows = {1}}, 1'000'000));
  EXPECT_TRUE(ObjectionToProjecting({.tables = 1000}, 2000));

  const auto contents = std::make_shared<SchemaTemplate>(SchemaTemplate{.is_series = false});
  contents->tables.assign(3, {"t"});
  const CatalogSpec tenants{.tables = 300, .mix = TenantMix::Of({TenantClass::Of(contents)})};
  contents->tables[0].rows.emplace_back("INSERT");
  EXPECT_TRUE(ObjectionToProjecting(tenants, 600));
  contents->tables[1].rows.emplace_back("INSERT");
  EXPECT_FALSE(ObjectionToProjecting(tenants, 600));
}

TEST(UpgradeOptions, AreJudgedAsTheFileHasThem) {
  const ServerVocabulary newer(Dialect("8.4.2"),
                               "The following groups are read: mysqld mysqld-8.4\n  --kept=#\n");
  SandboxSettings settings{.options = {"kept=1", "typed=1", "loose_typed=1"},
                           .config_options = {"kept=1", "lax=1", "old_group=1"},
                           .config_lines = {{"mysqld", "kept"},
                                            {"mysqld", "left-out"},
                                            {"mysqld", "left_out"},
                                            {"mysqld", "loose-lax"},
                                            {"mysqld-8.0", "old_group"}}};
  EXPECT_EQ(RemoveUnknownOptions(newer, settings), (Strings{"left_out", "typed"}));
  EXPECT_EQ(settings.config_options, ServerOptions{"kept=1"});
}

TEST(Watchdog, TakesNoIdleServerForABusyOne) {
  const std::chrono::seconds period(100);
  const ProcessEffort before{50s, kGiB};
  const auto is_progress = [&](int cpu_seconds, uint64_t bytes) {
    return ProcessEffort{before.cpu + std::chrono::seconds(cpu_seconds), before.bytes + bytes}
        .IsProgressFrom(before, period);
  };
  EXPECT_FALSE(is_progress(1, 500));
  EXPECT_TRUE(is_progress(10, 0));
  EXPECT_TRUE(is_progress(0, kMiB));
}

TEST(Watchdog, EndsAToolThatWaitsButNotOneWhoseChildWorks) {
  const StallLimit limit{400ms};
  EXPECT_THROW(RunPatiently({.arguments = {"/bin/sh", "-c", "sleep 30"}}, "", limit), Failure);
  EXPECT_NO_THROW(RunPatiently(
      {.arguments = {"/bin/sh", "-c", "timeout 1.2 cat /dev/zero >/dev/null; true"}}, "", limit));
}

TEST(GlobalChange, ComesBackFromAServerOnlyAsWhatMtbenchChanges) {
  const auto undo_sql = [](const std::string& line) {
    const std::optional<GlobalChange> change = GlobalChange::FromLine(line);
    return change ? change->SqlFor(change->before) : "";
  };
  EXPECT_EQ(undo_sql(GlobalChange{"table_open_cache", 4000, 16}.ToLine()),
            "SET GLOBAL table_open_cache=4000");
  EXPECT_EQ(undo_sql(GlobalChange{"setup_instruments.timed", 0, 1, {"a", "b"}}.ToLine()),
            "UPDATE performance_schema.setup_instruments SET timed='NO' WHERE name IN ('a','b')");
  for (const char* line : {"read_only,1,0", "table_open_cache,1 OR 1,0", "table_open_cache,1",
                           "table_open_cache,1,2,a", "setup_instruments.timed,0,1", ""})
    EXPECT_EQ(undo_sql(line), "") << line;
}

TEST(LagLedger, GivesAnyHoldUpWithinOneBeat) {
  using std::chrono::milliseconds;
  Random random(1, 0);
  for (int round = 0; round < 100; ++round) {
    const uint64_t from = random.Below(1000);
    const uint64_t hold = 200 + random.Below(3000);
    LagLedger ledger;
    Duration longest{};
    for (uint64_t ms = 0; ms < 5000; ++ms) {
      const Clock::time_point now{milliseconds(ms)};
      if (ms % 100 == 0) ledger.Send(now);
      if (ms < from || ms >= from + hold) ledger.See(UINT64_MAX, now);
      if (ms % 1000 == 999) longest = std::max(longest, ledger.TakeLongest(now));
    }
    EXPECT_LE(longest, milliseconds(hold));
    EXPECT_GT(longest, milliseconds(hold - 100));
    EXPECT_EQ(ledger.lags_us().size(), 50U);
  }
}

}  // namespace
}  // namespace mtbench
