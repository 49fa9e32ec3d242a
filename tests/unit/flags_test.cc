#include <gtest/gtest.h>

#include "cli/common_flags.h"
#include "cli/printouts.h"

namespace mtbench {
namespace {

TEST(Flags, TakeTheirDefaultAndNameWhatTheyExpect) {
  Arguments arguments;
  EXPECT_EQ(arguments.Get(flag::kTimeout), 2min);
  EXPECT_FALSE(arguments.Find(flag::kTimeout));
  arguments.Set(flag::kTimeout, {"1", "5m"});
  EXPECT_EQ(arguments.Get(flag::kTimeout), 5min);
  arguments.Set(flag::kPageSize, {"5k"});
  EXPECT_THROW(arguments.Get(flag::kPageSize), UsageError);
}

TEST(Flags, ShowTheDefaultsThatAreInForce) {
  for (const char* shown :
       {"(10s; capacity 5s; tune 3s; cache 2s; metadata 1s; growth 60s; reset 3s)",
        "(4; fsync 1; cache 1; metadata 1; reset 1)", "64k (16k)", "may take (15m)",
        "tenants (80)"})
    EXPECT_TRUE(Contains(ManPage(), shown)) << shown;
  EXPECT_TRUE(Contains(HelpText({"Cache"}), "(2s)"));
  EXPECT_TRUE(Contains(HelpText({"cache"}), "(4; cache 1)"));
  EXPECT_FALSE(Contains(HelpText({"cache"}), "--goal-p99"));
}

TEST(Flags, AreEachInTheManualPageTheCompletionAndTheHelpOfAMode) {
  const std::string help = HelpText(TopicNames());
  const std::string page = ReplaceAll(ManPage(), "\\-", "-");
  const std::string completion = CompletionText();
  for (const AnyFlag* flag : AllFlags()) {
    EXPECT_TRUE(Contains(help, "  " + TermOf(*flag))) << flag->name;
    EXPECT_TRUE(Contains(page, TermOf(*flag) + "\n")) << flag->name;
    EXPECT_TRUE(Contains(completion, "--" + flag->name + " ")) << flag->name;
  }
}

TEST(Flags, AreFoundAgainAfterASlipOfOneLetter) {
  for (const AnyFlag* flag : AllFlags()) {
    std::string typo = flag->name;
    typo[typo.size() / 2] = 'X';
    EXPECT_EQ(SuggestFlag(typo, "--"), "did you mean --" + flag->name + "?");
  }
  EXPECT_EQ(SuggestFlag("table", "--"), "did you mean --tables?");
  EXPECT_EQ(SuggestFlag("duration", "--"), "did you mean --time?");
  EXPECT_EQ(SuggestFlag("repetitions", ""), "did you mean benchmark_repetitions?");
  EXPECT_EQ(SuggestFlag("frobnicate", "--"), "");
}

}  // namespace

}  // namespace mtbench
