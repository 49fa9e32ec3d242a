#include <gtest/gtest.h>

#include "mtbench/base/machine.h"
#include "mtbench/base/units.h"
#include "mtbench/engine/chooser.h"

namespace mtbench {
namespace {

TEST(Units, ReadsCounts) {
  for (const char* text : {"1000000", "1M", "1m", "1000k", "1_000_000", "0.001G", " 1 M "})
    EXPECT_EQ(ParseCount(text), 1'000'000) << text;
  for (const char* text :
       {"", "k", ".", "-1", "1.5", "1e6", "1,000", "_1", "1_", "1.2.3k", "0x10", "99999999999G"})
    EXPECT_FALSE(ParseCount(text)) << text;
}

TEST(Units, ReadsDurationsAndSizes) {
  for (const char* text : {"90", "90s", "1.5m", "90000ms", "0.025H"})
    EXPECT_EQ(ParseDuration(text), 90s) << text;
  for (const char* text : {"", "s", "-1s", "5x", "1m30s", "nan", "9999999h"})
    EXPECT_FALSE(ParseDuration(text)) << text;
  for (const char* text : {"4096", "4k", "4KiB"}) EXPECT_EQ(ParseBytes(text), 4096) << text;
}

TEST(Units, ReadsBackEveryCountAndCpuListThatItPrints) {
  Random random(1, 0);
  for (int i = 0; i < 2000; ++i) {
    const uint64_t count = random.Next() >> (1 + random.Below(63));
    EXPECT_EQ(ParseCount(ReplaceAll(FormatCount(count), ",", "_")), count);
    CpuList cpus = {0};
    while (random.Below(8) != 0)
      cpus.push_back(cpus.back() + 1 + static_cast<int>(random.Below(2)));
    EXPECT_EQ(ParseCpuList(FormatCpuList(cpus)), cpus);
  }
}

TEST(Units, Formats) {
  EXPECT_EQ(FormatCount(1234567), "1,234,567");
  EXPECT_EQ(FormatBytes(15565), "15.2 KiB");
  EXPECT_EQ(FormatMicros(850), "850 us");
  EXPECT_EQ(FormatMicros(190e6), "3 min 10 s");
}

TEST(Text, PrintableKeepsTextAndReplacesTheRest) {
  EXPECT_EQ(Printable("a\n\t\u00e9\U0001F600"), "a\n\t\u00e9\U0001F600");
  EXPECT_EQ(Printable("\x1b\xff\xc0\x80"), "\uFFFD\uFFFD\uFFFD");  // One for each sequence.
  EXPECT_EQ(Printable("\xed\xa0\x80"), "\uFFFD");
  EXPECT_EQ(ShellQuote("it's $x"), R"('it'\''s $x')");
}

TEST(Units, GiveAnExtrapolationTwoDigits) {
  EXPECT_EQ(FormatRoughNumber(1'412'345), "1,400,000");
  EXPECT_EQ(FormatRoughNumber(99.7), "100");
  EXPECT_EQ(FormatRoughNumber(1.77), "1.8");
  EXPECT_EQ(FormatRoughNumber(0), "0");
  EXPECT_EQ(FormatRoughBytes(137.4 * kGiB), "140 GiB");
  EXPECT_EQ(FormatRoughSeconds(2537), "42 min");
  EXPECT_EQ(FormatRoughSeconds(30'000), "8.3 h");
}

}  // namespace

}  // namespace mtbench
