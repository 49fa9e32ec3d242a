#include <gtest/gtest.h>

#include <random>

#include "mtbench/experiment/experiment.h"

namespace mtbench {
namespace {

TEST(Wrapping, HangsUnderTheLastColumnAndBreaksNamesAtSlashes) {
  EXPECT_EQ(Wrap("  Rate  one two three four\n", 18), "  Rate  one two\n        three four\n");
  EXPECT_EQ(Wrap("create/tables:1000/threads:4", 20), "create/tables:1000/\nthreads:4");
  EXPECT_EQ(Wrap("unbreakable_word next", 8), "unbreakable_word\nnext");
}

TEST(Wrapping, KeepsEveryWordWholeAndEveryLineWithinTheWidth) {
  std::mt19937 random(1);
  const auto words_of = [](const std::string& text) {
    Strings words = Split(ReplaceAll(text, "\n", " "), ' ');
    std::erase(words, "");
    return words;
  };
  for (int round = 0; round < 500; ++round) {
    std::string text;
    for (size_t words = random() % 60; words > 0; --words)
      text += std::string(random() % 7 == 0 ? 2 : 1, ' ') + std::string(1 + random() % 12, 'x');
    const size_t width = 40 + random() % 60;
    const std::string wrapped = Wrap(text, width);
    EXPECT_EQ(words_of(wrapped), words_of(text));
    for (const std::string& line : Split(wrapped, '\n')) EXPECT_LE(line.size(), width) << text;
  }
}

TEST(Forecasts, LearnThePaceOfWorkAndLeaveFixedTimesAlone) {
  using std::chrono::seconds;
  Forecast forecast({{.work = seconds(95)}, {.timed = seconds(60)}, {.work = seconds(100)}});
  EXPECT_EQ(forecast.total(), seconds(255));
  const RunStep first = forecast.Next("create");
  EXPECT_EQ(std::pair(first.number, first.count), (std::pair<size_t, size_t>(1, 3)));
  forecast.Learn(seconds(195));
  const RunStep second = forecast.Next("tune");
  EXPECT_EQ(std::pair(second.own, second.later),
            (std::pair<Duration, Duration>(seconds(60), seconds(200))));
  forecast.Learn(seconds(1));
  EXPECT_EQ(forecast.Next("drop").own, seconds(200));
}

}  // namespace
}  // namespace mtbench
