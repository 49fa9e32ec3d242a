#include <gtest/gtest.h>

#include <numbers>

#include "experiment/pair_tally.h"
#include "mtbench/experiment/experiment.h"

namespace mtbench {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;

double Gaussian(Random& random) {
  return std::sqrt(-2 * std::log(1 - random.Fraction())) *
         std::cos(2 * std::numbers::pi * random.Fraction());
}

// A logarithm of speed that wanders, and remembers where it was for about `memory` slices.
struct Drift {
  double Next(Random& random) {
    const double kept = 1 - 1 / memory;
    return now = kept * now + spread * std::sqrt(1 - kept * kept) * Gaussian(random);
  }

  double spread = 0;
  double memory = 1;
  double now = 0;
};

struct Climate {
  const char* name;
  Drift shared;  // The machine's.
  Drift own;     // That of each start of a server.
  double between_starts;
};

// The rounds of a comparison whose true ratio is `truth`, until it is precise or has had `most`.
std::vector<RoundRatio> Simulate(Climate climate, double truth, double precision, size_t most,
                                 Random& random) {
  std::vector<RoundRatio> rounds;
  std::array own = {climate.own, climate.own};
  PairBlocks::Pair pair;
  while (rounds.size() < most && !IsPrecise(rounds, precision)) {
    const std::array start = {0.0, std::log(truth) + climate.between_starts * Gaussian(random)};
    for (Drift& server : own) server.now = server.spread * Gaussian(random);
    std::array<uint64_t, 2> operations{};
    PairBlocks blocks;
    for (int i = 0; i < 12; ++i) {
      const size_t first = random.Below(2);
      for (const size_t side : {first, 1 - first}) {
        pair[side].elapsed = milliseconds(20);
        pair[side].operations = std::llround(
            1e5 * std::exp(start[side] + climate.shared.Next(random) + own[side].Next(random)));
        operations[side] += pair[side].operations;
      }
      blocks.Add(pair);
    }
    rounds.push_back(
        {Ratio(operations[1], operations[0]), blocks.Noise(&Snapshot::PerSecond).value()});
  }
  return rounds;
}

TEST(Pairs, IntervalsCoverTheTruthDespiteDriftStartsAndLooking) {
  constexpr int kRuns = 250;
  Random random(1, 0);
  for (const Climate& climate : {Climate{"calm", {0.02, 20}, {0.02, 1}, 0.005},
                                 Climate{"drifting", {0.3, 100}, {0.02, 1}, 0.01},
                                 Climate{"each for itself", {0.1, 20}, {0.04, 10}, 0.01},
                                 Climate{"unlike starts", {0.1, 20}, {0.01, 1}, 0.03}}) {
    int covered = 0;
    for (int run = 0; run < kRuns; ++run) {
      const auto rounds = Simulate(climate, 0.95, 0.02, 10, random);
      covered += static_cast<int>(EstimateOverRounds(rounds).interval.value().Holds(0.95));
    }
    EXPECT_GE(covered, kRuns * 93 / 100) << climate.name;
  }
}

TEST(Pairs, FivePercentIsToldFromADriftOfThirty) {
  Random random(2, 0);
  int caught = 0;
  for (int run = 0; run < 100; ++run) {
    const Estimate ratio =
        EstimateOverRounds(Simulate({"", {0.3, 100}, {0.02, 1}, 0.01}, 0.95, 0.015, 10, random));
    caught += static_cast<int>(ratio.interval.value().high < 1 && ratio.value < 0.97);
  }
  EXPECT_GE(caught, 90);
}

TEST(Pairs, AFewRoundsThatAgreeAreNoPrecision) {
  EXPECT_FALSE(IsPrecise(std::vector<RoundRatio>(3), 0.5));
  EXPECT_FALSE(IsPrecise(std::vector<RoundRatio>(4), 0.005));
  EXPECT_TRUE(IsPrecise(std::vector<RoundRatio>(40), 0.005));
}

TEST(Pairs, BlocksShowTheNoiseOfSlicesThatAreNotIndependent) {
  const auto noise_with_runs_of = [](int length) {
    PairBlocks blocks;
    for (int i = 0; i < 192; ++i)
      blocks.Add({{{seconds(1), 100}, {seconds(1), i / length % 2 == 0 ? 90U : 110U}}});
    return blocks.Noise(&Snapshot::PerSecond).value();
  };
  EXPECT_NEAR(noise_with_runs_of(1), 0, 1e-12);
  EXPECT_NEAR(noise_with_runs_of(32), 0.01 / 11, 1e-4);
}

TEST(Noise, OneBriefJobProvesNoFactorOfTwoAndALongOneDoes) {
  const auto interval_for = [](Duration time) {
    const double noise = NoiseWithoutSlices({time, 1}, {time / 2, 1});
    return EstimateOverRounds({{2, noise}}).interval.value();
  };
  EXPECT_TRUE(interval_for(milliseconds(500)).Holds(1));
  EXPECT_GT(interval_for(seconds(60)).low, 1.5);
}

// A server with a steady rate, in a time of its own.
class SteadyPhase : public SlicedPhase {
 public:
  SteadyPhase(char name, double rate, Activity lead, std::string& log, Duration& now)
      : name_(name), rate_(rate), lead_(std::move(lead)), log_(log), now_(now) {}

  const Activity& lead() const override { return lead_; }
  Duration ServerCpu() const override { return FromSeconds(background * Seconds(now_)); }
  void SeedArrivals(uint64_t /*seed*/) override {}
  void Begin() override { log_ += '('; }
  void End() override { log_ += ')'; }

  Snapshot Work(Duration slice) override {
    const auto wanted = static_cast<uint64_t>(std::ceil(rate_ * Seconds(slice)));
    const uint64_t operations = std::min(wanted, lead_.operations.value_or(UINT64_MAX) - done);
    const Duration needed = FromSeconds(Ratio(operations, rate_));
    Snapshot worked{operations < wanted ? needed : std::max(slice, needed), operations};
    LatencyRecorder recorder;
    recorder.Record(FromSeconds(1 / rate_));
    recorder.AddTo(worked.latency);
    done += operations;
    now_ += worked.elapsed;
    log_ += name_;
    return worked;
  }

  bool has_failed() const override { return false; }

  double background = 0;
  uint64_t done = 0;

 private:
  char name_;
  double rate_;
  Activity lead_;
  std::string& log_;
  Duration& now_;
};

struct TurnsTest : testing::Test {
  SteadyPhase Side(char name, double rate, const Activity& lead) {
    return {name, rate, lead, log, now};
  }

  std::string log;
  Duration now{};
  PairScheduler turns{1};
};

TEST_F(TurnsTest, EachPairHasBothSidesInRandomOrder) {
  SteadyPhase a = Side('a', 1e4, {.schedule = {seconds(2)}});
  SteadyPhase b = Side('b', 2e4, {.schedule = {seconds(2)}});
  EXPECT_EQ(turns.Take({&a, &b}, std::nullopt).pairs(), 100);
  EXPECT_EQ(a.done, 20'000);
  EXPECT_EQ(b.done, 40'000);
  int a_first = 0;
  for (size_t at = 2; at < log.size() - 2; at += 2) {
    EXPECT_NE(log[at], log[at + 1]);
    a_first += static_cast<int>(log[at] == 'a');
  }
  EXPECT_NEAR(a_first, 50, 15);
}

TEST_F(TurnsTest, CountedWorkStaysLevelAndSlowStepsGetLongerSlices) {
  SteadyPhase a = Side('a', 200, {.operations = 4000});
  SteadyPhase b = Side('b', 50, {.operations = 4000});
  turns.Take({&a, &b}, seconds(40));
  EXPECT_NEAR(b.done, 50 * 40, 150);
  EXPECT_NEAR(Ratio(a.done, b.done), 1, 0.02);
  EXPECT_NEAR(Seconds(turns.slice()), 8 / 200.0, 0.001);
}

TEST_F(TurnsTest, BackgroundWorkIsMeasuredAndLengthensTheSlices) {
  SteadyPhase a = Side('a', 1e4, {.schedule = {seconds(10)}});
  SteadyPhase b = Side('b', 1e4, {.schedule = {seconds(10)}});
  b.background = 0.2;
  turns.Take({&a, &b}, std::nullopt);
  EXPECT_NEAR(turns.background().share(), 0.1, 0.001);
  EXPECT_EQ(turns.slice(), milliseconds(160));
}

TEST_F(TurnsTest, TrialsMeetAtEachPhaseAndAgreeOnTheLowerRate) {
  const RoundOfTurns round = turns.Meet(
      [&](size_t side, Scheduler& scheduler) {
        const char name = side == 0 ? 'a' : 'b';
        EXPECT_EQ(scheduler.AgreeOnRate(side == 0 ? 300 : 200), 200);
        log += '.';
        scheduler.AwaitTurn("dump");
        log += name;
        SteadyPhase load = Side('-', 1e4, {.schedule = {milliseconds(40)}});
        EXPECT_TRUE(scheduler.TakeTurns("load", load));
      },
      /*early=*/1);
  EXPECT_EQ(log, "..ba((----))");
  EXPECT_EQ(round.at("dump").pairs(), 0);
  EXPECT_EQ(round.at("load").pairs(), 2);
}

TEST_F(TurnsTest, AFailureOfOneTrialEndsTheOtherAndUnwindsIt) {
  for (const size_t failing : {0, 1}) {
    const auto held = std::make_shared<int>();
    const auto run = [&](size_t side, Scheduler& scheduler) {
      const std::vector copies(2, held);
      scheduler.AwaitTurn("first");
      if (side == failing) throw Refusal("no");
      scheduler.AwaitTurn("second");
      ADD_FAILURE() << "it went on";
    };
    EXPECT_THROW(turns.Meet(run, /*early=*/0), Refusal);
    EXPECT_EQ(held.use_count(), 1);
  }
}

PairTally::Reports RoundOf(uint64_t first, uint64_t second, Duration time) {
  PairTally::Reports round;
  for (const size_t side : {0, 1}) {
    Result& row = round[side].results.emplace_back();
    row.measurement.elapsed = time;
    row.measurement.operations = side == 0 ? first : second;
  }
  return round;
}

Figures FiguresAtTheEnd(const Pairing& pairing, Duration round_time) {
  PairTally tally(pairing, {});
  PairBlocks blocks;
  blocks.Add({{{round_time, 1'000'000}, {round_time, 900'000}}});
  while (tally.WantsMore()) tally.Add(RoundOf(1'000'000, 900'000, round_time), {{"", blocks}});
  return std::move(tally).Finish({"a", "b"}, PairScheduler(1))[1].results[0].AllFigures();
}

TEST(Pairs, EndAtThePrecisionOrTheTimeAndSayWhich) {
  const auto figure = [](const Figures& figures, const char* name) {
    return figures.by_name().at(name).value;
  };
  const Figures precise = FiguresAtTheEnd({0.02, seconds(10)}, seconds(1));
  EXPECT_EQ(figure(precise, "precision_reached"), 1);
  EXPECT_EQ(figure(precise, "rounds"), 4);
  EXPECT_EQ(figure(precise, "iterations"), 4 * 900'000);
  EXPECT_DOUBLE_EQ(figure(precise, "ratio"), 0.9);

  const Figures late = FiguresAtTheEnd({0.001, seconds(10)}, seconds(1));
  EXPECT_EQ(figure(late, "precision_reached"), 0);
  EXPECT_EQ(figure(late, "rounds"), 10);
  EXPECT_EQ(figure(FiguresAtTheEnd({0.001, seconds(10)}, milliseconds(5)), "rounds"), 10);
  EXPECT_EQ(figure(FiguresAtTheEnd({0.001, seconds(10)}, seconds(30)), "rounds"), 1);
}

TEST(Pairs, ASideThatIsStillWarmingIsNamed) {
  PairBlocks blocks;
  for (const uint64_t warming : {80, 90, 100, 100})
    blocks.Add({{{seconds(1), warming}, {seconds(1), 100}}});
  PairTally tally({0.01, seconds(3)}, {});
  while (tally.WantsMore()) tally.Add(RoundOf(370, 400, seconds(1)), {{"", blocks}});
  const auto sides = std::move(tally).Finish({"a", "b"}, PairScheduler(1));
  EXPECT_DOUBLE_EQ(sides[0].results[0].findings.at(0).Number("rise"), 100.0 / 85 - 1);
  EXPECT_EQ(sides[1].results[0].findings.at(0).kind, &kPaired);
}

TEST(Pairs, PathsAreKnownByWhatSetsThemApart) {
  EXPECT_EQ(DistinguishPaths({"/src/old/sql/mysqld", "/src/new/sql/mysqld"}),
            Strings({"old", "new"}));
  EXPECT_EQ(DistinguishPaths({"/mnt/xfs/", "/mnt/xfs/sub"}), Strings({"xfs", "xfs_sub"}));
}

}  // namespace
}  // namespace mtbench
