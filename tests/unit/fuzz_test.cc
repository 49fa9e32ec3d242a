// Seeded mutation of each reader's input. Under the sanitizers, this is what finds their faults.
// MTBENCH_FUZZ_ROUNDS makes it longer.

#include <gtest/gtest.h>

#include <functional>

#include "cli/option_file.h"
#include "mtbench/base/error.h"
#include "mtbench/base/units.h"

#include "mtbench/engine/chooser.h"
#include "mtbench/sql/tokens.h"

namespace mtbench {
namespace {

// Gives how many of the inputs `read` accepted. It may throw UsageError, and nothing else.
int Fuzz(const std::string& sample, const std::function<bool(const std::string&)>& read) {
  constexpr std::string_view kSpice = "'\"`\\()[]{}#;,.=-*/!_ \n\t09\xff";
  const uint64_t rounds = ParseCount(Environment("MTBENCH_FUZZ_ROUNDS").value_or("3k")).value();
  Random random(5, 0);
  int accepted = 0;
  for (uint64_t round = 0; round < rounds; ++round) {
    std::string text = sample;
    for (uint64_t edits = 1 + random.Below(4); edits > 0; --edits) {
      const std::string spliced = sample.substr(random.Below(sample.size()), random.Below(12));
      const std::string spice(random.Below(2), kSpice[random.Below(kSpice.size())]);
      text.replace(random.Below(text.size() + 1), random.Below(random.Below(20) == 0 ? 200 : 4),
                   random.Below(2) == 0 ? spliced : spice);
    }
    try {
      accepted += read(text) ? 1 : 0;
    } catch (const UsageError&) {
      continue;
    }
  }
  return accepted;
}

TEST(Fuzz, CountsAndDurations) {
  EXPECT_GT(
      Fuzz("1_844_674.407k", [](const std::string& text) { return ParseCount(text).has_value(); }),
      50);
  EXPECT_GT(Fuzz("2562047.5min",
                 [](const std::string& text) {
                   const auto duration = ParseDuration(text);
                   EXPECT_GE(duration.value_or(Duration()).count(), 0) << text;
                   return duration.has_value();
                 }),
            50);
}

TEST(Fuzz, OptionFiles) {
  const auto read = [](const std::string& text) {
    OptionFiles files;
    files.Parse(text, "fuzz");
    return files.Find({"password"}) != nullptr;
  };
  EXPECT_GT(
      Fuzz("[client]\nloose_password = \"a\\\"#b\\\\\" # c\n;x\n!other\n[mtbench]\nuser\n", read),
      50);
}

}  // namespace

}  // namespace mtbench
