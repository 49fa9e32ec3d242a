// Upgrades, and a replica's lag.

#include <gtest/gtest.h>

#include <sstream>

#include "modes/upgrade/downtime.h"
#include "mtbench/base/random.h"
#include "mtbench/db/dialect.h"
#include "mtbench/stats/lag_ledger.h"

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
  for (const Stage& stage : StagesOfStart(log, std::chrono::seconds(65)))
    seconds.push_back(Seconds(stage.time));
  EXPECT_EQ(seconds, (std::vector{0.5, 3.0, 60.25, 1.25}));

  std::istringstream unmarked("2026-01-31 23:59:58 0 [Note] Starting MariaDB\n");
  EXPECT_TRUE(StagesOfStart(unmarked, std::chrono::seconds(1)).empty());
}

TEST(UpgradeProjection, ScalesOnlyTheTablesPart) {
  using std::chrono::seconds;
  const DowntimeProjection clear = ProjectDowntime(seconds(8), seconds(28), 10'000, 1'000'000);
  EXPECT_FALSE(clear.is_bound);
  EXPECT_DOUBLE_EQ(clear.seconds, 8 + 20 * 100);
  const DowntimeProjection noise = ProjectDowntime(seconds(8), seconds(7), 100, 1000);
  EXPECT_TRUE(noise.is_bound);
  EXPECT_GT(noise.seconds, 8);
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
