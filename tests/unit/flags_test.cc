#include <gtest/gtest.h>

#include "cli/common_flags.h"
#include "cli/help.h"
#include "mtbench/flags/arguments.h"

namespace mtbench {
namespace {

TEST(Flags, TakeTheirDefaultAndNameWhatTheyExpect) {
  Arguments arguments;
  EXPECT_EQ(arguments.Get(flag::kTimeout), std::chrono::minutes(2));
  EXPECT_FALSE(arguments.Find(flag::kTimeout));
  arguments.Set(flag::kTimeout, {"1", "5m"});
  EXPECT_EQ(arguments.Get(flag::kTimeout), std::chrono::minutes(5));
  arguments.Set(flag::kPageSize, {"5k"});
  EXPECT_THROW(arguments.Get(flag::kPageSize), UsageError);
}

TEST(Flags, ShowInHelpTheDefaultsThatAreInForce) {
  std::string help = ReplaceAll(HelpText(), "\n", " ");
  while (Contains(help, "  ")) help = ReplaceAll(help, "  ", " ");
  for (const char* shown :
       {"(10s; capacity 5s; tune 3s; cache 2s; metadata 1s; growth 60s; reset 3s)",
        "(4; fsync 1; cache 1; metadata 1; reset 1)", "64k (16k)", "may take (15m)",
        "tenants (80)"})
    EXPECT_TRUE(Contains(help, shown)) << shown;
}

}  // namespace

}  // namespace mtbench
