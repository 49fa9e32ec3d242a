#include <gtest/gtest.h>

#include <random>

#include "modes/capacity/answer.h"

namespace mtbench {
namespace {

using namespace std::chrono_literals;
using Outcome = LimitSearch::Outcome;
using Model = std::function<Outcome(const LimitSearch::Probe&)>;

struct Searched {
  LimitSearch search;
  std::vector<LimitSearch::Probe> probes{};
};

Searched SearchThrough(const Model& model, uint64_t most = 1'000'000, double guess = 1e9) {
  Searched done{LimitSearch(40)};
  while (const auto probe = done.search.Next(most)) {
    done.probes.push_back(*probe);
    done.search.Add(*probe, model(*probe), guess);
    if (done.probes.size() > 200) throw std::runtime_error("the search does not end");
  }
  return done;
}

// From a p99 over the goal.
Outcome OutcomeAt(double share) {
  if (share > 1) return share > 3 ? Outcome::kClearFail : Outcome::kCloseFail;
  return share < 0.7 ? Outcome::kClearPass : Outcome::kClosePass;
}

Model SharpAt(uint64_t limit) {
  return [=](const LimitSearch::Probe& probe) { return OutcomeAt(probe.size <= limit ? 0.1 : 10); };
}

TEST(LimitSearch, BracketsACliffWhereverItIsAndHoweverBadTheGuess) {
  for (const uint64_t limit : {1, 2, 7, 39, 40, 41, 333, 12'345}) {
    for (const double guess : {0.0, 1.0 * static_cast<double>(limit), 1e9}) {
      const auto [search, probes] = SearchThrough(SharpAt(limit), 1'000'000, guess);
      const uint64_t failed = search.least_failed().value();
      EXPECT_LE(search.most_passed(), limit);
      EXPECT_GT(failed, limit);
      EXPECT_TRUE(failed == search.most_passed() + 1 || Ratio(failed, search.most_passed()) <= 1.1);
      for (const uint64_t end : {search.most_passed(), failed}) {
        EXPECT_TRUE(std::ranges::any_of(
            probes, [&](auto& probe) { return probe.size == end && probe.is_long; }));
      }
    }
  }
}

TEST(LimitSearch, AGoodGuessKeepsTheCatalogSmall) {
  const auto [search, probes] = SearchThrough(SharpAt(1000), 1'000'000, 1050);
  for (const LimitSearch::Probe& probe : probes) EXPECT_LE(probe.size, 1200);
  EXPECT_LE(probes.size(), 11);
}

TEST(LimitSearch, EndsAtItsBoundOrAtNothing) {
  for (const uint64_t most : {1, 5, 40, 500}) {
    const LimitSearch search = SearchThrough(SharpAt(1000), most).search;
    EXPECT_EQ(search.most_passed(), most);
    EXPECT_EQ(search.least_failed(), std::nullopt);
  }
  const LimitSearch search = SearchThrough(SharpAt(0)).search;
  EXPECT_EQ(search.most_passed(), 0);
  EXPECT_EQ(search.least_failed(), 1);
}

// A short probe may err either way. A long one may have a stall, but cannot pass an overload.
TEST(LimitSearch, NoSingleFlukeMisleadsIt) {
  for (size_t fluke = 0; fluke < SearchThrough(SharpAt(700)).probes.size(); ++fluke) {
    size_t step = 0;
    const auto model = [&](const LimitSearch::Probe& probe) {
      if (step++ != fluke) return SharpAt(700)(probe);
      return OutcomeAt(probe.size <= 700 || probe.is_long ? 10 : 0.1);
    };
    const uint64_t answer = SearchThrough(model).search.most_passed();
    EXPECT_TRUE(answer <= 700 && answer >= 700 / 1.1) << answer << " after a fluke at " << fluke;
  }
}

TEST(LimitSearch, OverturnsAFailureOnlyAfterTwoPasses) {
  LimitSearch search(100);
  search.Add({100, true}, Outcome::kClearPass, 0);
  search.Add({108, true}, Outcome::kClearFail, 0);
  for (const uint64_t size : {119, 108}) {
    EXPECT_EQ(search.most_passed(), 100);
    const LimitSearch::Probe probe = search.Next(1000).value();
    EXPECT_EQ(probe.size, size);
    EXPECT_TRUE(probe.is_long);
    search.Add(probe, Outcome::kClearPass, 0);
  }
  EXPECT_EQ(search.most_passed(), 119);
}

// A queue whose p99 meets the goal at 800, measured with noise, and with a stall now and then.
TEST(LimitSearch, AgreesWithItselfOnANoisyQueue) {
  int close = 0;
  for (int seed = 0; seed < 200; ++seed) {
    std::mt19937_64 random(seed);
    const auto model = [&](const LimitSearch::Probe& probe) {
      const double load = static_cast<double>(probe.size) / 1000;
      const double noise = std::lognormal_distribution(0.0, probe.is_long ? 0.15 : 0.3)(random);
      const bool stalls = std::bernoulli_distribution(0.08)(random);
      if (load >= 1) return Outcome::kClearFail;
      return OutcomeAt(stalls ? 2 : noise * 0.2 / (1 - load));
    };
    const uint64_t answer = SearchThrough(model, 1'000'000, 1000).search.most_passed();
    EXPECT_LT(answer, 880);
    close += answer >= 640 ? 1 : 0;
  }
  EXPECT_GE(close, 180);
}

TEST(LimitSearch, AnswersBelowEverySizeThatItSawFail) {
  for (uint64_t dip = 30; dip < 900; dip += 37) {
    const auto passes = [&](uint64_t size) {
      return size <= 1000 && (size < dip || size > dip * 3 / 2);
    };
    const auto [search, probes] = SearchThrough(
        [&](const LimitSearch::Probe& probe) { return OutcomeAt(passes(probe.size) ? 0.1 : 10); });
    EXPECT_TRUE(passes(search.most_passed()));
    for (const LimitSearch::Probe& probe : probes)
      EXPECT_TRUE(passes(probe.size) || probe.size > search.most_passed());
  }
}

TEST(LimitSearch, GoesByLongProbesHoweverMildTheShortOnesAre) {
  for (uint64_t limit = 30; limit < 900; limit += 29) {
    const auto model = [&](const LimitSearch::Probe& probe) {
      return SharpAt(probe.is_long ? limit : 2 * limit)(probe);
    };
    const auto [search, probes] = SearchThrough(model);
    EXPECT_LE(search.most_passed(), limit);
    EXPECT_GE(Ratio(search.most_passed(), limit), 1 / 1.1);
    // One that fails is cut short, so only these take their time.
    const auto is_costly = [&](auto& probe) { return probe.is_long && probe.size <= limit; };
    EXPECT_LE(std::ranges::count_if(probes, is_costly), 4);
  }
}

TEST(LimitSearch, SpendsNoLongProbeJustBelowAShortFailure) {
  LimitSearch search(100);
  search.Add({100}, Outcome::kClearPass, 150);
  search.Add({130}, Outcome::kClearFail, 120);
  EXPECT_EQ(search.Next(1000).value().size, 100);
}

// Time may end at any probe, and until a long one has passed there is no answer.
TEST(LimitSearch, GoesOnWithLongProbesBelowAShortPassThatDoesNotHold) {
  LimitSearch search(600);
  search.Add({600}, Outcome::kClearPass, 1000);
  search.Add({600, true}, Outcome::kCloseFail, 1000);
  const LimitSearch::Probe probe = search.Next(1000).value();
  EXPECT_EQ(probe.size, 480);
  EXPECT_TRUE(probe.is_long);
}

TEST(LimitSearch, WhenWoundUpFirstConfirmsWhatHasPassed) {
  LimitSearch search(40);
  search.WindUp();
  search.Add(search.Next(1000).value(), Outcome::kClearFail, 20);
  const LimitSearch::Probe lower = search.Next(1000).value();
  EXPECT_FALSE(lower.is_long);
  search.Add(lower, Outcome::kClearPass, 1000);
  EXPECT_TRUE(search.Next(1000).value().is_long);
  EXPECT_EQ(search.Next(1000).value().size, lower.size);
}

TEST(SteadyState, IsReachedOnceNoDeferredWorkStillGrows) {
  std::vector<DeferredWork> seconds;
  for (uint64_t second = 1; second <= 200; ++second) {
    // The redo log fills in 60 s, and is then cut back to half again and again.
    const uint64_t megabytes = second <= 60 ? second : 30 + second % 30;
    seconds.push_back({.dirty_pages = second, .redo_bytes = megabytes * kMiB});
    if (second >= 10 && second <= 100) {
      EXPECT_EQ(FindGrowth(seconds), Strings{"the redo log"});
    } else if (second >= 120) {
      EXPECT_EQ(FindGrowth(seconds), Strings());
    }
  }
}

const Goal kGoalOf20Ms{.p99 = 20ms, .tenant_rate = 1, .memory = kGiB};

// Of 2,000 transactions, so many take 50 ms.
Reading ReadingWith(int slow, Duration others = 1ms, int all = 2000) {
  const auto recorder = std::make_unique<LatencyRecorder>();
  for (int i = 0; i < all; ++i) recorder->Record(i < slow ? 50ms : others);
  Reading reading{.tenants = 100, .rate = 100, .memory = kMiB};
  recorder->AddTo(reading.latency);
  return reading;
}

TEST(Probe, IsClearOnlyBeyondWhatOneStallDoes) {
  EXPECT_EQ(Judge(ReadingWith(10), kGoalOf20Ms), Outcome::kClearPass);
  EXPECT_EQ(Judge(ReadingWith(0, 18ms), kGoalOf20Ms), Outcome::kClosePass);
  EXPECT_EQ(Judge(ReadingWith(0, 1ms, 50), kGoalOf20Ms), Outcome::kClosePass);
  EXPECT_EQ(Judge(ReadingWith(30), kGoalOf20Ms), Outcome::kCloseFail);
  EXPECT_EQ(Judge(ReadingWith(300), kGoalOf20Ms), Outcome::kClearFail);
}

TEST(Probe, FailsHoweverFastIfOverloadedOrOfTooMuchOrUnknownMemory) {
  std::vector<Reading> readings(3, ReadingWith(0));
  readings[0].backlog = 0.02;
  readings[1].is_warm = false;
  readings[2].memory = 2 * kGiB;
  for (const Reading& reading : readings) EXPECT_FALSE(Passes(Judge(reading, kGoalOf20Ms)));
  EXPECT_TRUE(Passes(Judge(readings[1], {20ms, 1})));
}

TEST(Probe, FailsBeyondTheGoalForErrorsAndIsNotExcused) {
  Reading reading = ReadingWith(0);
  reading.rate *= 3;
  for (const auto& [share, outcome] : {std::pair{0.01, Outcome::kClearPass},
                                       {0.02, Outcome::kCloseFail},
                                       {0.73, Outcome::kClearFail}}) {
    reading.outcome.failed_share = share;
    EXPECT_EQ(Judge(reading, kGoalOf20Ms), outcome);
    EXPECT_FALSE(MayHaveFailedOfHurry(reading, kGoalOf20Ms));
  }
}

TEST(WorkGoal, ObjectsToEmptyLookupsOnlyInGeneratedRows) {
  EXPECT_FALSE(WorkGoal().Objection({.empty_share = 0.5}));
  EXPECT_TRUE(WorkGoal().Objection({.empty_share = 0.51}));
  EXPECT_FALSE(WorkGoal().Objection({.empty_share = 1, .has_generated_rows = false}));
  const WorkGoal forced{.is_forced = true};
  EXPECT_FALSE(forced.Objection({.empty_share = 1}));
  EXPECT_TRUE(forced.Objection({.empty_share = 1, .failed_share = 0.5}));
}

TEST(Answer, HasTheDoubtsOfBothItsSidesWithoutRepeats) {
  static constexpr auto kFailed = WarningKind("failed", "{reason} failed");
  static constexpr auto kBusy = WarningKind("busy", "the client was busy");
  Result answer;
  answer.InheritDoubts({.doubts = {kFailed("reason"_a = "buy"), kFailed("reason"_a = "sell")}});
  answer.InheritDoubts({.doubts = {kFailed("reason"_a = "pay"), kBusy}});
  ASSERT_EQ(answer.doubts.size(), 2);
  EXPECT_EQ(Word(answer.doubts[0]), "buy failed\n(and 1 more like it)");
  EXPECT_EQ(answer.doubts[1].kind, &kBusy);
}

TEST(Answer, IsALowerBoundInTheHeadlineIfAnyRepetitionWasOne) {
  static constexpr FindingKind kAnyCause{"any", kGaveOut, ""};
  std::deque<TrialReport> reports(3);
  for (size_t i = 0; i < reports.size(); ++i) {
    Answer answer{.goal = kGoalOf20Ms, .probes = {ReadingWith(0)}, .passed = ReadingWith(0)};
    answer.passed.value().tenants = 100 * (i + 1);
    if (i != 1) {
      answer.failed = ReadingWith(500);
      answer.diagnosis = Diagnosis{Cause{"the CPU", kAnyCause}};
    }
    ReportAnswer(answer, {.today = {400}}, reports[i].results.emplace_back());
  }
  Conclusions conclusions;
  ConcludeCapacity(GroupRows(reports).at(0), conclusions);
  EXPECT_EQ(Word(conclusions.headlines.at(0).finding),
            "At least 200 tenants would fit, 0.5 times today's 400.");
}

TEST(Probe, GetsItsSamplesAndIsHurriedOnlyWhileThatIsALightLoad) {
  for (const double rate : {0.5, 20.0, 5000.0}) {
    for (const double ceiling : {50.0, 10'000.0}) {
      for (const uint64_t samples : {1000, 2000}) {
        const Pace pace = PaceFor(rate, ceiling, 5s, samples);
        EXPECT_GE(pace.rate * Seconds(pace.time), samples);
        EXPECT_GE(pace.time, 5s);
        EXPECT_TRUE(pace.rate == rate || (pace.rate > rate && pace.rate <= ceiling / 5));
      }
    }
  }
}

TEST(Probe, ThatQueuedWhileHurriedGetsASlowerTry) {
  Reading reading = ReadingWith(500);
  reading.measured.service_time = ReadingWith(0).latency;
  EXPECT_FALSE(MayHaveFailedOfHurry(reading, kGoalOf20Ms));
  reading.rate *= 3;
  EXPECT_TRUE(MayHaveFailedOfHurry(reading, kGoalOf20Ms));
  reading.measured.service_time = reading.latency;
  EXPECT_FALSE(MayHaveFailedOfHurry(reading, kGoalOf20Ms));
}

TEST(Probe, WithAReserveBringsMoreAndIsNotHurriedForThat) {
  const Goal goal{20ms, 5};
  Reading reading{.tenants = 100, .reserve = kReserve};
  reading.rate = reading.DemandOf(goal);
  EXPECT_DOUBLE_EQ(reading.rate, 575);
  EXPECT_FALSE(IsHurried(reading, goal));
}

TEST(Probe, ThatFailedWhileOtherWorkFlaredUpIsRunAgain) {
  Reading reading = ReadingWith(500);
  reading.ceiling = 120;
  reading.measured.machine = {.capacity = 10s, .foreign = 3s};
  EXPECT_TRUE(MayHaveFailedOfOtherWork(reading, kGoalOf20Ms, 0));
  EXPECT_FALSE(MayHaveFailedOfOtherWork(reading, kGoalOf20Ms, 0.28));  // It is always there.
  reading.rate = 1000;
  EXPECT_FALSE(MayHaveFailedOfOtherWork(reading, kGoalOf20Ms, 0));
}

class CauseTest : public testing::Test {
 protected:
  Cause Find() { return Examine().cause; }
  Diagnosis Examine() {
    const auto watch = [&](StateCounts& seen) {
      seen = states_;
      return alone_;
    };
    return Diagnose(failed_, circumstances_, {watch, [&] { return control_; }, 4});
  }

  void See(int times, std::string_view state, std::string_view statement = "SELECT 1") {
    for (int i = 0; i < times; ++i) states_.Add(state, statement);
  }

  Reading failed_ = ReadingWith(500);
  Reading alone_ = failed_;
  Reading control_ = failed_;
  StateCounts states_;
  Circumstances circumstances_{kGoalOf20Ms, 4};
};

TEST_F(CauseTest, ACacheIsBlamedOnlyIfFewTenantsBearTheSameLoad) {
  failed_.caches = {.misses = 2, .page_reads = 1};
  failed_.server_cpu = 0.9;
  EXPECT_EQ(Find().name, "the CPU");
  control_ = ReadingWith(0);
  EXPECT_EQ(Find().name, "the buffer pool");
  EXPECT_EQ(Examine().besides_caches.value().name, "the CPU");
  See(5, "Opening tables");
  EXPECT_EQ(Find().name, "the table cache");
  EXPECT_TRUE(Contains(Word(Find().finding), "table-cache misses, "));
}

TEST_F(CauseTest, ACacheIsNotBlamedForTheLastFewPercentOfTheCpus) {
  failed_.caches = {.page_reads = 0.2};
  failed_.server_cpu = 0.9;
  failed_.ceiling = 3000;
  control_ = ReadingWith(0);
  control_.ceiling = 3300;
  EXPECT_EQ(Find().name, "the CPU");
  control_.ceiling = 4500;
  EXPECT_EQ(Find().name, "the buffer pool");
  failed_.caches.page_reads = 0.03;
  EXPECT_EQ(Find().name, "the CPU");
  failed_.caches.page_reads = 0.2;
  failed_.has_full_pool = false;
  EXPECT_EQ(Find().name, "the CPU");
}

TEST_F(CauseTest, AStatementIsBlamedIfItIsCostlyAndScansOrIsSlowByItself) {
  failed_.server_cpu = 0.9;
  Breakdown::Statements& search = failed_.breakdown.statements.emplace_back();
  search = {.fingerprint = "select ?", .time_share = 0.8, .rows_returned = 5, .rows_examined = 40};
  EXPECT_EQ(Find().name, "the CPU");
  search.rows_examined = 50'000;
  EXPECT_TRUE(Contains(Word(Find().remedy.value()), "50,000 rows to return 5.00.\nselect ?"));
  search.rows_returned = 50'000;
  EXPECT_EQ(Find().name, "the CPU");
  search.alone = 30ms;
  EXPECT_EQ(Find().name, "one statement");
  search.time_share = 0.1;
  EXPECT_EQ(Find().name, "the CPU");
}

TEST_F(CauseTest, AClassIsBlamedOnlyIfTheOthersMeetTheGoal) {
  failed_.breakdown.classes = {{"small", 90, ReadingWith(0).latency},
                               {"giant", 1, ReadingWith(100, 1ms, 100).latency}};
  EXPECT_EQ(Find().name, "class giant");
  failed_.breakdown.classes[0].latency = ReadingWith(100).latency;
  EXPECT_NE(Find().name, "class giant");
}

TEST_F(CauseTest, AMachineThatIsTooBusyGetsNoAdviceButToWait) {
  circumstances_.is_too_busy = true;
  const Answer answer{.goal = kGoalOf20Ms,
                      .passed = ReadingWith(0),
                      .failed = failed_,
                      .diagnosis = Examine(),
                      .is_too_busy = true};
  EXPECT_TRUE(answer.is_lower_bound());
  const std::vector<Action> actions = AdviseOnCapacity(answer, {}, false);
  ASSERT_EQ(actions.size(), 1);
  EXPECT_EQ(actions[0].finding.kind->id, "run_when_quiet");
}

TEST_F(CauseTest, ACacheIsNotBlamedAgainstTheEvidence) {
  failed_.caches = {.misses = 2};
  failed_.server_cpu = 0.9;
  control_ = ReadingWith(0, 7ms);
  control_.caches = {.misses = 1.8};
  EXPECT_EQ(Find().name, "the CPU");

  control_.caches = {};
  alone_ = ReadingWith(0, 4ms);
  EXPECT_EQ(Find().name, "the CPU");
  EXPECT_TRUE(Contains(Word(Find().finding), "a further run with so many met the goal"));
}

TEST_F(CauseTest, ErrorsAreNamedBeforeAnyBottleneck) {
  failed_.server_cpu = 0.9;
  failed_.outcome.failed_share = 0.03;
  EXPECT_EQ(Find().finding.kind->id, "gave_out_errors");
}

TEST_F(CauseTest, ViewsAreNoSignOfASmallCache) {
  failed_.caches = {.misses = 2, .overflows = 0};
  control_ = ReadingWith(0);
  EXPECT_FALSE(Contains(Word(Find().finding), "cache"));
}

TEST_F(CauseTest, NoTenantOnABusyMachineIsNoAnswer) {
  failed_.machine_busy = true;
  Result row;
  ReportAnswer(
      {.goal = kGoalOf20Ms, .probes = {failed_}, .failed = failed_, .diagnosis = Examine()}, {},
      row);
  EXPECT_TRUE(Word(row.findings.at(2)).starts_with("unknown: "));
}

TEST_F(CauseTest, WaitsAreToldApartByWhatTheSessionsDid) {
  See(4, "System lock");
  EXPECT_EQ(Find().finding.kind->id, "gave_out_unexplained");
  failed_.busy_connections = 3.9;
  EXPECT_TRUE(Find().is_of_measuring);
  See(4, "starting", "COMMIT");
  EXPECT_EQ(Find().name, "the disk's syncing");
  See(8, "Waiting for table metadata lock");
  EXPECT_EQ(Find().name, "a lock");
  EXPECT_FALSE(Find().is_of_measuring);
}

TEST_F(CauseTest, AFewCommitsAreNotBlamedForTimeOutsideTheServer) {
  failed_.busy_connections = alone_.busy_connections = 3.9;
  See(4, "Sending data");
  See(2, "starting", "COMMIT");
  states_.looks = 1;
  EXPECT_EQ(Find().name, "the disk's syncing");
  states_.looks = 50;
  EXPECT_EQ(Find().name, "the connections");
}

TEST_F(CauseTest, OperationsAreBlamedOnlyIfTheTrafficPassesWithoutThem) {
  circumstances_.operations = "migrate";
  EXPECT_NE(Find().finding.kind->id, "gave_out_chores");
  alone_ = ReadingWith(0, 19ms);
  EXPECT_NE(Find().finding.kind->id, "gave_out_chores");
  alone_ = ReadingWith(0);
  EXPECT_EQ(Find().finding.kind->id, "gave_out_chores");
}

TEST_F(CauseTest, AFailureOnABusyMachineGivesOnlyALowerBound) {
  Answer answer{
      .goal = kGoalOf20Ms, .passed = ReadingWith(0), .failed = failed_, .diagnosis = Examine()};
  EXPECT_FALSE(answer.is_lower_bound());
  answer.failed.value().machine_busy = true;
  EXPECT_TRUE(answer.is_lower_bound());
}

TEST_F(CauseTest, ASearchThatEndsFarFromTheLimitIsALowerBound) {
  Answer answer{.goal = kGoalOf20Ms, .passed = failed_, .failed = failed_, .diagnosis = Examine()};
  answer.passed.value().tenants = 40;
  for (const uint64_t failed : {50, 52}) {
    answer.failed.value().tenants = failed;
    EXPECT_EQ(answer.is_lower_bound(), failed == 52);
    EXPECT_EQ(AdviseOnCapacity(answer, {}, false).empty(), failed == 52);
  }
}

TEST_F(CauseTest, AShortRunThatPassesCastsNoDoubtOnALongOneThatFailed) {
  alone_ = ReadingWith(0);
  failed_.is_long = true;
  EXPECT_FALSE(Contains(Word(Find().finding), "a further run"));
}

TEST_F(CauseTest, TheRangeEndsAtTheLoadThatFailed) {
  failed_.reserve = kReserve;
  const Answer answer{
      .goal = kGoalOf20Ms, .passed = ReadingWith(0), .failed = failed_, .diagnosis = Examine()};
  EXPECT_EQ(answer.most_tenants(), 115);
}

TEST_F(CauseTest, TheRangeSaysHowLongTheAnswerHeldAndWithWhatReserve) {
  for (const double reserve : {0.0, kReserve}) {
    Answer answer{
        .goal = kGoalOf20Ms, .passed = ReadingWith(0), .failed = failed_, .diagnosis = Examine()};
    Reading& passed = answer.passed.value();
    passed.reserve = reserve;
    passed.is_long = true;
    passed.measured.elapsed = 24s;
    answer.probes = {failed_};
    Result row;
    ReportAnswer(answer, {}, row);
    const std::string range = Word(row.trust.at(0));
    EXPECT_TRUE(Contains(range, "held for 24 s")) << range;
    EXPECT_EQ(Contains(range, "with 15% more load"), reserve > 0);
  }
}

TEST_F(CauseTest, SurveysFollowOnlyWhereTheEvidencePoints) {
  const auto follow_ups = [&](bool is_tuned) {
    return FindFollowUps({.goal = kGoalOf20Ms, .failed = failed_, .diagnosis = Examine()},
                         is_tuned);
  };
  EXPECT_EQ(follow_ups(false), Strings());
  failed_.caches = {.misses = 2};
  control_ = ReadingWith(0);
  EXPECT_EQ(follow_ups(false), Strings{"cache"});
  failed_.breakdown.statements = {
      {.fingerprint = "show", .time_share = 0.2, .reads_metadata = true}};
  EXPECT_EQ(follow_ups(true), Strings{"metadata"});
}

TEST_F(CauseTest, MemoryIsOnlyALowerBoundWithoutARestart) {
  failed_.memory = 2 * kGiB;
  EXPECT_FALSE(Find().is_of_measuring);
  circumstances_.can_restart = false;
  EXPECT_TRUE(Find().is_of_measuring);
}

}  // namespace
}  // namespace mtbench
