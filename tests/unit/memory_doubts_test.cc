#include <gtest/gtest.h>

#include "mtbench/observe/observers.h"

namespace mtbench {
namespace {

std::string DoubtOf(const EarlierWork& earlier, uint64_t tables, uint64_t growth) {
  const std::optional<Finding> doubt = DoubtMemoryGrowth(earlier, tables, growth);
  return doubt ? Word(*doubt) : "none";
}

TEST(MemoryDoubts, ANewServerGivesAFigureAlsoAfterATrialSchema) {
  EXPECT_EQ(DoubtOf({36, 18 * kMiB}, 300, 44 * kMiB), "none");
  EXPECT_EQ(DoubtOf({236, 35 * kMiB}, 2000, 220 * kMiB), "none");
}

TEST(MemoryDoubts, EachSaysWhatWouldGiveAFigure) {
  EXPECT_EQ(DoubtOf({2036, 18 * kMiB}, 2000, 100 * kMiB),
            "unknown: the server has made 2,036 tables since its start, and reuses their memory; a "
            "newly started server gives it, or ten times as many tables");
  EXPECT_TRUE(DoubtOf({1, kGiB}, 2000, 100 * kMiB).ends_with("a new sandbox gives it"));
  EXPECT_TRUE(DoubtOf({1, 5 * kMiB}, 50, 6 * kMiB).ends_with("more tables give it"));
}

}  // namespace
}  // namespace mtbench
