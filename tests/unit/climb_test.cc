#include "modes/capacity/climb.h"

#include <gtest/gtest.h>

#include "modes/capacity/answer.h"

namespace mtbench {
namespace {

// A MariaDB whose tenants have 10 tables and 2 MiB each, and bring 10 transactions a second.
class ModelGround : public ProvingGround {
 public:
  Answer Search(const Settings& settings, uint64_t /*from*/) override {
    static constexpr FindingKind kAnyCause{"any", kGaveOut, ""};
    steps_left -= 3;
    if (!settings.empty()) cpu_per_second *= std::exchange(drift_after_proof, 1);
    uint64_t tenants = 1;
    while (Passes(Judge(Show(settings, tenants), goal))) ++tenants;
    Answer answer{.goal = goal, .failed = Show(settings, tenants)};
    answer.probes = {*answer.failed};
    if (tenants > 1) answer.passed = Show(settings, tenants - 1);
    answer.diagnosis = {{"the CPU", kAnyCause}, {}, cpu_per_second};
    if (answer.failed->Exceeds(goal.memory)) {
      answer.diagnosis->cause.name = "memory";
    } else if (answer.failed->caches.page_reads > 0) {
      answer.diagnosis->besides_caches = answer.diagnosis->cause;
      answer.diagnosis->cause.name = kBufferPool;
    }
    return answer;
  }

  std::optional<Reading> Try(const Settings& settings, LimitSearch::Probe probe) override {
    --steps_left;
    cpu_per_second *= std::exchange(drift, 1);
    Reading reading = Show(settings, probe.size, probe.is_long ? 1 : mildness);
    reading.is_long = probe.is_long;
    reading.machine_busy = is_busy;
    return reading;
  }

  uint64_t Reach() const override { return reach; }
  bool HasTimeForStep() const override { return steps_left > 0; }
  Demand DemandOf(uint64_t tenants) const override {
    return {.tables = 10 * tenants,
            .schemas = tenants,
            .data_bytes = 2 * kMiB * tenants,
            .connections = 16,
            .cpus = 2,
            .descriptors = 100'000,
            .memory = goal.memory.value_or(16 * kGiB)};
  }

  Reading Show(const Settings& changes, uint64_t tenants, double speed = 1) const {
    Settings settings = Merged(start, changes);
    const uint64_t pool = settings["innodb_buffer_pool_size"];
    const uint64_t open = std::min(settings["table_open_cache"], 10 * tenants);
    Observation seen{ServerInfo(Dialect("10.11.2-MariaDB"))};
    seen.server.settings = NamedValues(settings);
    CacheRates& caches = seen.caches;
    caches.misses = caches.overflows = 1 - Ratio(open, 10 * tenants);
    caches.page_reads = 1 - std::min(1.0, Ratio(pool, 2 * kMiB * tenants));
    caches.free_pages = Less(pool, 2 * kMiB * tenants) / (16 * kKiB);
    const uint64_t filled = std::min(pool, 2 * kMiB * tenants);
    const uint64_t added = Less(pool, start.at("innodb_buffer_pool_size"));
    seen.memory = 100 * kMiB + std::min(pool, filled + added) + table_bytes * open;
    const double cost = 1 + miss_cost * *caches.misses + page_cost * *caches.page_reads;

    Reading reading{.tenants = tenants, .memory = seen.memory, .caches = caches, .seen = seen};
    reading.ceiling = cpu_per_second / cost;
    const auto recorder = std::make_unique<LatencyRecorder>();
    const double load =
        goal.tenant_rate * static_cast<double>(tenants) * cost / (speed * cpu_per_second);
    recorder->Record(FromSeconds(load <= 1 ? cost / 1000 : load));
    recorder->AddTo(reading.latency);
    return reading;
  }

  Goal goal{20ms, 10};
  Settings start = {{"table_open_cache", 100'000}, {"innodb_buffer_pool_size", 8 * kGiB}};
  double cpu_per_second = 5000;
  double miss_cost = 3;  // In transactions.
  double page_cost = 3;
  uint64_t table_bytes = 30 * kKiB;
  double drift = 1;  // Of the machine's speed, at the next try.
  double drift_after_proof = 1;
  double mildness = 1;  // How much more load a short probe bears.
  uint64_t reach = 100'000;
  bool is_busy = false;
  int steps_left = 100;
};

Strings LimitsOf(const Staircase& staircase) {
  return Map(staircase.steps, [](auto& step) { return step.answer.cause()->name; });
}

Strings NamesOf(const Settings& settings) {
  return Map(settings, [](auto& each) { return each.first; });
}

TEST(Climb, TriesNothingWhereNoCacheMisses) {
  ModelGround ground;
  const Staircase staircase = Climb(ground);
  EXPECT_EQ(LimitsOf(staircase), Strings{"the CPU"});
  EXPECT_EQ(ground.steps_left, 97);
  EXPECT_FALSE(AdviseOnSettings(staircase));
  EXPECT_TRUE(WriteOptionFile(staircase, Dialect("8.4.2")).ends_with("fit.\n[mysqld]\n"));
}

TEST(Climb, LiftsOneLimitAfterTheOtherAndNamesEachByItsCure) {
  ModelGround ground;
  ground.start = {{"table_open_cache", 200}, {"innodb_buffer_pool_size", 384 * kMiB}};
  const Staircase staircase = Climb(ground);
  EXPECT_EQ(LimitsOf(staircase), (Strings{"the table cache", "the buffer pool", "the CPU"}));
  EXPECT_GT(staircase.steps.back().answer.tenants(), 450);

  const std::string file = WriteOptionFile(staircase, Dialect("8.4.2"));
  EXPECT_TRUE(Contains(file, "is the buffer pool.\ntable_open_cache=")) << file;
  EXPECT_TRUE(Contains(file, "is the CPU.\ninnodb_buffer_pool_size=")) << file;
  EXPECT_EQ(AdviseOnSettings(staircase).value().settings.size(), 2);
}

TEST(Climb, PassesOverACureThatDoesNotHelpAndTakesTheBlameFromItsCache) {
  ModelGround ground;
  ground.start["innodb_buffer_pool_size"] = 128 * kMiB;
  ground.page_cost = 0.1;
  const Staircase staircase = Climb(ground);
  EXPECT_EQ(LimitsOf(staircase), Strings{"the CPU"});
  EXPECT_EQ(staircase.passed_over.size(), 1);
  EXPECT_EQ(AdviseOnSettings(staircase).value().finding.kind->id, "keep_settings");
}

TEST(Climb, ACureThatFailsOnABusyMachineIsNotRuledOut) {
  ModelGround ground;
  ground.start["innodb_buffer_pool_size"] = 128 * kMiB;
  ground.page_cost = 0.1;
  ground.is_busy = true;
  const Staircase staircase = Climb(ground);
  EXPECT_EQ(staircase.untried.size(), 1);
  EXPECT_FALSE(AdviseOnSettings(staircase));
}

TEST(Climb, LeavesOutACureThatWouldOnlyRideAlong) {
  ModelGround ground;
  ground.start = {{"table_open_cache", 200}, {"innodb_buffer_pool_size", 128 * kMiB}};
  ground.page_cost = 0;
  const Staircase staircase = Climb(ground);
  EXPECT_EQ(NamesOf(staircase.steps.back().settings), Strings{"table_open_cache"});
  EXPECT_EQ(LimitsOf(staircase), (Strings{"the table cache", "the CPU"}));
}

TEST(Climb, TakesTwoCuresAsOneStepIfNeitherIsEnough) {
  ModelGround ground;
  ground.start = {{"table_open_cache", 200}, {"innodb_buffer_pool_size", 32 * kMiB}};
  ground.miss_cost = 0.3;
  ground.page_cost = 0.2;
  const Staircase staircase = Climb(ground);
  EXPECT_EQ(LimitsOf(staircase), (Strings{"the buffer pool and the table cache", "the CPU"}));
  EXPECT_EQ(staircase.steps.back().settings.size(), 2);
}

TEST(Climb, NamesNoCacheThatSeldomMissesBesideOneThatOftenDoes) {
  ModelGround ground;
  ground.start = {{"table_open_cache", 1600}, {"innodb_buffer_pool_size", 32 * kMiB}};
  ground.page_cost = 2;
  ground.reach = 190;
  const Staircase staircase = Climb(ground);
  EXPECT_EQ(LimitsOf(staircase).front(), "the buffer pool");
  EXPECT_EQ(staircase.steps.at(1).settings.size(), 2);
}

TEST(Climb, DoesNotSpendItsOnlyStepOnACureThatJustPassesAlone) {
  ModelGround ground;
  ground.start = {{"table_open_cache", 200}, {"innodb_buffer_pool_size", 32 * kMiB}};
  ground.miss_cost = 1.2;
  ground.page_cost = 1;
  ground.steps_left = 8;
  const Staircase staircase = Climb(ground);
  EXPECT_GT(staircase.steps.back().answer.tenants(), 450);
  EXPECT_EQ(staircase.steps.back().settings.size(), 2);
}

TEST(Climb, DoesNotTakeAFasterMachineForAGain) {
  ModelGround ground;
  ground.start["innodb_buffer_pool_size"] = 128 * kMiB;
  ground.page_cost = 0;
  ground.drift = 1.5;
  const Staircase staircase = Climb(ground);
  EXPECT_EQ(staircase.steps.size(), 1);
  EXPECT_EQ(staircase.steps[0].answer.tenants(), 750);
  EXPECT_EQ(staircase.passed_over.size(), 1);
}

TEST(Climb, ProvesACureHoweverMildShortProbesAreAndWhateverTheBound) {
  for (const uint64_t reach : {200, 100'000}) {
    ModelGround ground;
    ground.start["table_open_cache"] = 200;
    ground.mildness = 1.8;
    ground.reach = reach;
    const Staircase staircase = Climb(ground);
    EXPECT_EQ(LimitsOf(staircase).front(), "the table cache");
    EXPECT_GT(staircase.steps.back().proof.value().p99_without, ground.goal.p99);
  }
}

TEST(Climb, DoesNotHoldASlowerMachineAgainstACure) {
  const auto climb_with = [](int steps) {
    ModelGround ground;
    ground.start["table_open_cache"] = 200;
    ground.miss_cost = 0.6;
    ground.drift_after_proof = 0.6;
    ground.steps_left = steps;
    return Climb(ground);
  };
  EXPECT_EQ(LimitsOf(climb_with(100)), (Strings{"the table cache", "the CPU"}));
  const Staircase hurried = climb_with(8);
  EXPECT_FALSE(hurried.untried.empty());
  EXPECT_FALSE(AdviseOnSettings(hurried));
}

TEST(Climb, ShrinksAPoolWhereMemoryIsTheLimit) {
  ModelGround ground;
  ground.goal.memory = 500 * kMiB;
  ground.page_cost = 0.1;
  const Staircase staircase = Climb(ground);
  const Staircase::Step& top = staircase.steps.back();
  EXPECT_EQ(LimitsOf(staircase).front(), "memory");
  EXPECT_LT(top.settings.at("innodb_buffer_pool_size"), 400 * kMiB);
  EXPECT_GT(top.answer.tenants(), 2 * staircase.steps.front().answer.tenants());
}

TEST(Climb, GivesNoLatencyOfARunThatTookTooMuchMemory) {
  ModelGround ground;
  ground.goal.memory = 500 * kMiB;
  ground.page_cost = 1000;
  const std::string text = Join(Map(DescribeStaircase(Climb(ground)).back().details, Word), "\n");
  EXPECT_TRUE(Contains(text, " with it")) << text;
  EXPECT_FALSE(Contains(text, "without")) << text;
}

TEST(Climb, ALargerPoolLeavesMemoryForTheTenantsThatItLetsIn) {
  ModelGround ground;
  ground.start["innodb_buffer_pool_size"] = 256 * kMiB;
  ground.goal.memory = 2 * kGiB;
  ground.cpu_per_second = 50'000;
  ground.page_cost = 1000;
  ground.table_bytes = 200 * kKiB;
  // At 4 MiB each, the memory holds 490 tenants.
  EXPECT_GT(Climb(ground).steps.at(1).answer.tenants(), 490 * 3 / 4);
}

TEST(Climb, SharesScarceMemoryBetweenThePoolAndTheTables) {
  ModelGround ground;
  ground.start = {{"table_open_cache", 200}, {"innodb_buffer_pool_size", 128 * kMiB}};
  ground.goal.memory = 400 * kMiB;
  ground.cpu_per_second = 1400;
  ground.miss_cost = 0.5;
  ground.page_cost = 1000;
  const Staircase::Step top = Climb(ground).steps.back();
  EXPECT_EQ(top.settings.size(), 2);
  EXPECT_GT(top.answer.tenants(), 100);
}

TEST(Climb, ACureThatTakesTooMuchMemoryIsNotRuledOut) {
  ModelGround ground;
  ground.start = {{"table_open_cache", 200}, {"innodb_buffer_pool_size", 128 * kMiB}};
  ground.goal.memory = 400 * kMiB;
  ground.page_cost = 0.1;
  ground.table_bytes = 300 * kKiB;
  const Staircase staircase = Climb(ground);
  EXPECT_EQ(LimitsOf(staircase), Strings{"the buffer pool"});
  EXPECT_FALSE(AdviseOnSettings(staircase));
}

TEST(Climb, WithAnyTimeAndMemoryEachStepFitsMoreAndNothingElseIsWritten) {
  for (int steps = 0; steps < 20; ++steps) {
    for (uint64_t memory = 128 * kMiB; memory < 4 * kGiB; memory = memory * 3 / 2) {
      ModelGround ground;
      ground.start = {{"table_open_cache", 200}, {"innodb_buffer_pool_size", 256 * kMiB}};
      ground.goal.memory = memory;
      ground.steps_left = steps;
      const Staircase staircase = Climb(ground);
      EXPECT_GE(ground.steps_left, -3);
      for (size_t i = 1; i < staircase.steps.size(); ++i)
        EXPECT_GT(staircase.steps[i].answer.tenants(), staircase.steps[i - 1].answer.tenants());
      const Staircase::Step& top = staircase.steps.back();
      EXPECT_LE(ground.Show(top.settings, top.answer.tenants()).memory, memory);
      const std::string file = WriteOptionFile(staircase, Dialect("8.4.2"));
      const auto is_setting = [](const std::string& line) {
        return !line.starts_with('#') && Contains(line, "=");
      };
      Strings lines = Filter(Split(file, '\n'), is_setting);
      std::ranges::sort(lines);
      EXPECT_EQ(lines, AsOptions(top.settings));
    }
  }
}

TEST(Climb, WithoutTimeNamesTheCureAndDoesNotAdviseToKeepTheSettings) {
  ModelGround ground;
  ground.start["innodb_buffer_pool_size"] = 128 * kMiB;
  ground.steps_left = 4;
  const Staircase staircase = Climb(ground);
  EXPECT_EQ(LimitsOf(staircase), Strings{"the buffer pool"});
  EXPECT_EQ(staircase.untried.size(), 1);
  EXPECT_FALSE(AdviseOnSettings(staircase));
}

}  // namespace
}  // namespace mtbench
