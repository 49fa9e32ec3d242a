#include <gtest/gtest.h>

#include <limits>

#include "mtbench/results/conclusions.h"

namespace mtbench {
namespace {

TEST(Wording, PutsFactsMarkActionAndDetailsInTheirPlaces) {
  constexpr auto kKind = CaveatKind("id", "Topic", "{n:>6} of {name}", "drop {n}");
  constexpr FindingKind kDetail{"detail", "", "took {time}"};
  Finding finding = kKind("n"_a = as::Count(1234), "name"_a = "{n} stays text");
  finding.MarkedIf(true).With(kDetail("time"_a = as::Micros(1500)));
  EXPECT_EQ(Word(finding), " 1,234 of {n} stays text (busy machine); drop 1,234\ntook 1.50 ms");
}

TEST(Wording, LeavesOutAPartWithAnUnknownFact) {
  constexpr FindingKind kKind{"id", "", "done[ in {time}][, by {who}]"};
  EXPECT_EQ(Word(kKind("time"_a = "1 s", "who"_a = "[me]")), "done in 1 s, by [me]");
  EXPECT_EQ(Word(kKind("time"_a = "", "who"_a = "me")), "done, by me");
  EXPECT_EQ(Word(kKind()), "done");
}

TEST(Figures, LeaveOutWhatCouldNotBeHad) {
  Figures figures;
  figures.Set(metric::kRate, std::nullopt);
  figures.Set(metric::kP50, std::numeric_limits<double>::infinity());
  figures.Set(metric::kErrorsByCode, 2, {"1205"});
  ASSERT_EQ(figures.by_name().size(), 1);
  EXPECT_EQ(figures.by_name().at("errors_1205").title, "errors 1205");
}

TEST(RowNames, KeepCasesApartWhenAPhaseTakesTheirKey) {
  const CaseName name{"cache", {{"tables", "1000"}}, {{"tables", "1k"}, {"active", "500"}}, 1};
  EXPECT_EQ(name.Row("cost").Text(), "cache/cost/tables:1000/active:500/threads:1");
  EXPECT_EQ(name.Row("", {{"active", "100"}}).Text(),
            "cache/tables:1000/active:100/for_active:500/threads:1");
}

TEST(Comparisons, SetRowsOfAKindAgainstTheFirstAndPassOverFailures) {
  const auto result = [](const char* mode, const char* threads, uint64_t operations) {
    Result made{.name = {mode, "", {{"tables", "5"}, {"threads", threads}}}};
    made.measurement.elapsed = 1s;
    made.measurement.operations = operations;
    if (operations == 1) made.error = "cut short";
    return made;
  };
  const std::deque<TrialReport> trials = {
      {.results = {result("create", "1", 100), result("drop", "1", 7), result("create", "2", 150),
                   result("create", "2", 1)}}};
  const Rows rows = GroupRows(trials);
  const std::vector<Comparison> comparisons = CompareRows(rows);
  ASSERT_EQ(comparisons.size(), 1);
  const Comparison::Entry& second = comparisons[0].entries.at(1);
  EXPECT_EQ(second.differences, (Labels{{"threads", "2"}}));
  EXPECT_NEAR(second.ratios.at(0)->value, 1.5, 1e-9);
}

TEST(Comparisons, GiveNoRatioWithALowerBound) {
  for (const size_t bounded : {0, 1}) {
    std::deque<TrialReport> trials(1);
    for (const char* settings : {"start", "tuned"}) {
      Result result{.name = {"capacity", "", {{"settings", settings}}}};
      result.measurement.elapsed = 1s;
      result.measurement.operations = 100;
      trials[0].results.push_back(result);
    }
    trials[0].results[bounded].figures.Set(metric::kLowerBound, 1);
    const Rows rows = GroupRows(trials);
    EXPECT_FALSE(CompareRows(rows).at(0).entries.at(1).ratios.at(0));
  }
}

TEST(Actions, GoByGainAndUntriedSettingsYieldToTriedOnes) {
  static constexpr FindingKind kKind{"id", "", ""};
  std::vector<Action> actions = {{kKind, {"guessed=1"}},
                                 {kKind, {}},
                                 {kKind, {"small=1"}, 1.2},
                                 {kKind, {"large=1"}, 3},
                                 {kKind, {"other=1"}, {}, "another case"}};
  Rank(actions);
  Strings order;
  order.reserve(actions.size());
  for (const Action& action : actions) order.push_back(Join(action.settings, ""));
  EXPECT_EQ(order, (Strings{"large=1", "small=1", "", "other=1"}));
}

// Two values of one label, with these rates in each repetition.
std::vector<Action> ChoicesFrom(const std::string& key, const std::vector<uint64_t>& first,
                                const std::vector<uint64_t>& second) {
  std::deque<TrialReport> trials;
  for (const auto& [value, rates] : {std::pair("a", first), std::pair("b", second)}) {
    for (const uint64_t rate : rates) {
      Result result{.name = {"create", "", {{key, value}}}};
      result.measurement.elapsed = 1s;
      result.measurement.operations = rate;
      trials.push_back({.results = {result}});
    }
  }
  Conclusions conclusions;
  ConcludeChoices(GroupRows(trials), conclusions);
  return conclusions.actions;
}

TEST(Actions, ChooseOnlyWhatCanBeChosenAndIsClearlyFaster) {
  const std::vector<uint64_t> slow = {99, 100, 101};
  const std::vector<uint64_t> fast = {198, 200, 202};
  EXPECT_TRUE(
      Contains(Word(ChoicesFrom("layout", slow, fast).at(0).finding), "layout:b over layout:a"));
  const Action reversed = ChoicesFrom("layout", fast, slow).at(0);
  EXPECT_TRUE(Contains(Word(reversed.finding), "layout:a over layout:b"));
  EXPECT_NEAR(reversed.gain.value(), 2, 1e-9);
  EXPECT_TRUE(ChoicesFrom("layout", slow, {60, 110, 170}).empty());
  EXPECT_TRUE(ChoicesFrom("layout", {100}, {200}).empty());
  EXPECT_TRUE(ChoicesFrom("tables", slow, fast).empty());
}

}  // namespace

}  // namespace mtbench
