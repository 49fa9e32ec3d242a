#include <gtest/gtest.h>

#include "fake_lab.h"

namespace mtbench {
namespace {

using Lines = Strings;

constexpr const char* kOwnServer = " --socket nowhere";
constexpr const char* kTwice = " --benchmark_repetitions=2";

// Each trial's catalog action, mode and size: "build create 1000".
Lines Brief(const Lines& trials) {
  Lines lines;
  for (const std::string& trial : trials) {
    const Strings parts = Split(trial, '/');
    lines.push_back(parts[1].starts_with("tables:") ? parts[0] + " " + parts[1].substr(7)
                                                    : parts[0]);
  }
  return lines;
}

Lines ActionsOf(const std::string& flags) { return Brief(FakeLab().Sweep(flags)); }

// The reason, if the run is refused before any trial.
std::string RefusalOf(FakeLab& lab, const std::string& flags) {
  try {
    lab.Sweep(flags);
  } catch (const Refusal& refusal) {
    return lab.orders.empty() ? refusal.what() : "too late";
  }
  return "not refused";
}

TEST(Planning, DropTakesWhatTheModeBeforeItLeft) {
  EXPECT_EQ(ActionsOf("--mode growth,drop"), (Lines{"build growth 1", "reuse drop 1"}));
  EXPECT_EQ(ActionsOf("--mode growth,access,drop"),
            (Lines{"build growth 1", "rebuild access 1000", "reuse drop 1000"}));
  EXPECT_EQ(ActionsOf("--mode lifecycle,drop"), (Lines{"build lifecycle 1000", "build drop 0"}));
}

TEST(Planning, ACheckupCanResumeOnlyWhereItWouldAcceptItsOwnCatalog) {
  for (const std::string where : {kOwnServer, " --sandbox box"}) {
    const std::string flags = "--mode checkup --shape int --tables 30" + where;
    FakeLab first;
    first.Sweep(flags);
    FakeLab again;
    again.found = {first.orders.at(0).test->spec, 30, 30, true};
    EXPECT_EQ(Plan{first.orders}.CanResume(), RefusalOf(again, flags) == "not refused") << where;
  }
}

TEST(Planning, ACheckupRunsASurveyOnlyOnEvidenceOrOnRequest) {
  for (const std::string request : {"", " --op select"}) {
    FakeLab lab;
    lab.follow_ups = {"metadata"};
    lab.Sweep("--mode checkup --shape int" + request);
    const Strings modes = Map(lab.orders, [](auto& order) { return order.test->asked->mode; });
    EXPECT_EQ(Join(modes, " "),
              request.empty() ? "create capacity metadata" : "create capacity cache metadata");
  }
}

TEST(Planning, ANewCatalogIsLargeEnoughForEveryCase) {
  EXPECT_EQ(ActionsOf("--mode access --active 100,5000"),
            (Lines{"build access 5000", "reuse access 5000"}));
  EXPECT_EQ(ActionsOf("--mode create,access --active 5000"),
            (Lines{"build create 5000", "reuse access 5000"}));
  EXPECT_EQ(ActionsOf("--mode access --active 100,5000 --tables 1000"), Lines{"build access 1000"});
}

TEST(Planning, ASmallDiskMakesEveryCaseDenseWhicheverComesFirst) {
  FakeLab lab;
  lab.room = {30 * kGiB, UINT64_MAX};
  EXPECT_EQ(lab.Sweep("--mode ping,create --tables 1M").at(1),
            "build create/tables:1000000/layout:system/threads:4");
  EXPECT_EQ(lab.orders[0].test->facts.sandbox->page_size, 4096);
  EXPECT_FALSE(lab.orders[1].decision.starts_anew);
  EXPECT_TRUE(Contains(lab.warnings.at(0), "the layout is 'system' with 4 KiB pages"));
}

TEST(Planning, ADenseRunStaysSoThoughFilesWouldFitWithItsSmallPages) {
  FakeLab lab;
  lab.room = {75 * kGiB, UINT64_MAX};
  EXPECT_EQ(lab.Sweep("--mode create --tables 1M").at(0),
            "build create/tables:1000000/layout:system/threads:4");
  EXPECT_TRUE(Contains(lab.warnings.at(0), "the layout is 'system' with 4 KiB pages"));
}

TEST(Planning, AKeptCatalogGetsNoWordOnALayoutThatNobodyChooses) {
  FakeLab lab;
  lab.room = {kGiB, UINT64_MAX};
  lab.Holds(1'000'000);
  EXPECT_EQ(Brief(lab.Sweep("--mode access --tables 1M --sandbox box")),
            Lines{"reuse access 1000000"});
  EXPECT_EQ(lab.warnings, Lines{});
}

TEST(Planning, AUsersChangeGetsFreshTablesInEachRepetition) {
  const std::string flags = std::string("--mode alter,access --alter-sql FORCE") + kTwice;
  const Lines fresh = {"build alter 1000", "reuse access 1000", "rebuild alter 1000",
                       "reuse access 1000"};
  EXPECT_EQ(ActionsOf(flags), fresh);
  EXPECT_EQ(ActionsOf(flags + kOwnServer), fresh);
  EXPECT_EQ(ActionsOf(std::string("--mode alter") + kTwice),
            (Lines{"build alter 1000", "reuse alter 1000"}));

  FakeLab lab;
  lab.Holds(10);
  lab.when_checked = [](const TrialOrder& order) {
    if (order.decision.repeats_change) throw Refusal("not twice");
  };
  EXPECT_EQ(RefusalOf(lab, flags + kOwnServer), "not twice");
}

TEST(Planning, TheLastModeIsCheckedBeforeTheFirstRuns) {
  for (const auto& [flags, reason] :
       {std::pair{std::string("--mode create,recovery,drop") + kOwnServer, "sandbox only"},
        {"--mode create,recovery --durability full,off", "survive a crash"},
        {"--mode ping,create --layout general", "no general tablespaces"},
        {"--mode create,access --tables 5 --active 6", "more than the catalog"},
        {"--mode ping,create --tables 1000M", "This would fit"}}) {
    FakeLab lab;
    EXPECT_TRUE(Contains(RefusalOf(lab, flags), reason)) << flags;
  }
}

TEST(Planning, TheRightToDropIsCheckedFromTheFirstCaseOn) {
  FakeLab lab;
  lab.when_checked = [](const TrialOrder& order) {
    if (order.run_drops) throw Refusal("may not drop");
  };
  EXPECT_EQ(RefusalOf(lab, std::string("--mode create --threads 1,2") + kOwnServer),
            "none of the cases could run");
}

TEST(Planning, CasesThatTurnOutTheSameAreAMistake) {
  EXPECT_THROW(ActionsOf("--mode create --tables 1k,1000"), UsageError);
  EXPECT_THROW(ActionsOf("--mode create --layout auto,file"), UsageError);
}

TEST(Planning, ACatalogGrowsButNeverShrinks) {
  EXPECT_EQ(
      ActionsOf(std::string("--mode metadata --tables 4,20") + kTwice),
      (Lines{"build metadata 4", "grow metadata 20", "rebuild metadata 4", "grow metadata 20"}));
  FakeLab lab;
  lab.Holds(20);
  EXPECT_EQ(Brief(lab.Sweep(std::string("--mode metadata --tables 4,20") + kOwnServer)),
            Lines{"reuse metadata 20"});
  EXPECT_TRUE(Contains(lab.skipped.at(0).reason, "has 20 tables"));
}

TEST(Planning, ACatalogThatWasFoundIsNotReplacedAndThatIsSaid) {
  for (const std::string& flags : Lines{"--mode drop,create", "--mode drop --threads 1,2",
                                        std::string("--mode access,drop") + kTwice}) {
    FakeLab lab;
    lab.Holds(10);
    EXPECT_TRUE(Contains(RefusalOf(lab, flags + kOwnServer), "was there before")) << flags;
  }
  FakeLab lab;
  lab.Holds(10);
  lab.Sweep("--mode access --sandbox box --vary-option innodb_default_row_format=compact,dynamic");
  EXPECT_FALSE(lab.orders.at(0).decision.is_unlike);
  EXPECT_TRUE(lab.orders.at(1).decision.is_unlike);
}

TEST(Planning, OtherSettingsShareACatalogOnlyIfTheyWouldBuildTheSame) {
  const Lines shared = {"build access 1000", "reuse access 1000"};
  const Lines apart = {"build access 1000", "rebuild access 1000"};
  EXPECT_EQ(ActionsOf("--mode access --vary-option table_open_cache=1,2"), shared);
  EXPECT_EQ(ActionsOf("--mode access --durability full,relaxed"), shared);
  EXPECT_EQ(ActionsOf("--mode access --vary-option innodb_default_row_format=compact,dynamic"),
            apart);
  EXPECT_EQ(ActionsOf("--mode access --vary-option unheard_of=1,2 --sandbox box"), apart);
}

TEST(Planning, EachSettingStartsFromTheSameState) {
  FakeLab reading;
  reading.Sweep("--mode access --vary-option table_open_cache=1,2");
  EXPECT_TRUE(reading.orders.at(0).needs_cold_start);
  EXPECT_FALSE(reading.orders[0].catalog_recurs || reading.orders[0].empty_data_recurs);

  FakeLab writing;
  writing.Sweep("--mode access --op insert --vary-option table_open_cache=1,2,3");
  for (size_t i = 0; i < 3; ++i) {
    EXPECT_EQ(writing.orders.at(i).catalog_recurs, i < 2);
    EXPECT_FALSE(writing.orders[i].empty_data_recurs);
  }

  FakeLab creating;
  creating.Sweep(std::string("--mode create") + kTwice);
  EXPECT_TRUE(creating.orders.at(0).empty_data_recurs);
  EXPECT_FALSE(creating.orders.at(1).empty_data_recurs);
}

TEST(Planning, ACaseThatItsServerRefusesLateLeavesTheOthersRight) {
  FakeLab lab;
  lab.when_run = [](const TrialOrder& order) {
    if (order.test->name.threads == 1) throw Refusal("no");
  };
  EXPECT_EQ(Brief(lab.Sweep(std::string("--mode access --threads 1,2") + kTwice)),
            (Lines{"build access 1000", "reuse access 1000"}));
  EXPECT_EQ(lab.skipped.size(), 1);
}

TEST(Planning, AFailureGetsARowAndEndsTheSweep) {
  FakeLab lab;
  lab.when_run = [](const TrialOrder&) { throw Failure("broken"); };
  EXPECT_THROW(lab.Sweep("--mode ping --threads 1,2"), Failure);
  ASSERT_EQ(lab.reports.size(), 1);
  EXPECT_EQ(lab.reports[0].results.at(0).error, "broken");
}

std::string RandomFlags(Random& random) {
  const auto pick = [&](const Lines& choices) { return choices[random.Below(choices.size())]; };
  Lines modes = {"create", "access", "growth", "metadata", "lifecycle", "alter", "ping", "drop"};
  Lines chosen;
  for (uint64_t count = 1 + random.Below(3); count > 0; --count) {
    chosen.push_back(pick(modes));
    std::erase(modes, chosen.back());
  }
  std::string flags = "--mode " + Join(chosen, ",") + pick({kOwnServer, " --sandbox box"});
  for (const char* more :
       {" --tables 10", " --tables 5,20", " --threads 1,2", " --layout file,system", kTwice})
    flags += random.Below(3) == 0 ? more : "";
  return flags;
}

TEST(Planning, NoRunReplacesACatalogThatItFound) {
  Random random(6, 0);
  int ran = 0;
  for (int i = 0; i < 250; ++i) {
    const std::string flags = RandomFlags(random);
    FakeLab lab;
    lab.Holds(10);
    try {
      lab.Sweep(flags);
      ++ran;
    } catch (const Error&) {
      EXPECT_TRUE(lab.orders.empty()) << flags;
    }
    for (const TrialOrder& order : lab.orders) {
      ASSERT_FALSE(order.decision.starts_anew || order.test->needs().use == CatalogUse::kBorrows)
          << flags;
    }
  }
  EXPECT_GT(ran, 20);
}

}  // namespace

}  // namespace mtbench
