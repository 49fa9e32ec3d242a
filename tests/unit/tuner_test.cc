#include <gtest/gtest.h>

#include <random>

#include "modes/tune/tune.h"

namespace mtbench {
namespace {

using namespace std::chrono_literals;

constexpr uint64_t kTenantTables = 2500;

// A MySQL 8.4 whose misses cost time, and whose caches cost memory.
class ModelTestbed : public Testbed {
 public:
  Observation Look() override {
    spent_ += 15s;
    return Show({});
  }

  std::optional<PairedRound> Play(const Settings& base, const Settings& other, size_t /*round*/,
                                  std::optional<uint64_t> memory) override {
    spent_ += 30s;
    PairedRound played{{Show(base), Show(other)}};
    if (memory && played.sides[1].memory > *memory) return std::nullopt;
    const double noise = std::lognormal_distribution(0.0, 0.015)(random);
    played.ratio = {noise * fluke(other) * played.sides[1].measured.PerSecond() /
                        played.sides[0].measured.PerSecond(),
                    variance};
    return played;
  }

  Duration Spent() const override { return spent_; }

  Observation Show(Settings settings) const {
    settings.merge(Settings(start));
    const auto missing = [](uint64_t room, uint64_t need) {
      return 1 - std::min(1.0, Ratio(room, need));
    };
    const uint64_t open = settings["table_open_cache"] / settings["table_open_cache_instances"];
    const double misses = missing(open, kTenantTables);
    Observation seen{ServerInfo(Dialect("8.4.2"))};
    seen.server.settings = NamedValues(settings);
    seen.outcome = outcome;
    CacheRates& caches = seen.caches;
    caches.misses = caches.overflows = misses;
    caches.definition_loads = misses * missing(settings["table_definition_cache"], kTenantTables);
    caches.dictionary_reads = misses * missing(settings["max_connections"], kTenantTables);
    caches.page_reads = missing(settings["innodb_buffer_pool_size"], 256 * kMiB);
    caches.free_pages = caches.page_reads > 0 ? 0 : 100'000;
    const double micros = 100 + 200 * misses + 500 * caches.dictionary_reads.value() +
                          page_cost * caches.page_reads.value();
    seen.measured.operations = static_cast<uint64_t>(1e9 / micros);
    seen.measured.elapsed = 1000s;
    seen.memory =
        300 * kMiB + settings["innodb_buffer_pool_size"] +
        std::min(open, kTenantTables) * settings["table_open_cache_instances"] * 60 * kKiB +
        std::min(settings["max_connections"], kTenantTables) * 20 * kKiB;
    return seen;
  }

  Settings start = {{"table_open_cache", 4000},       {"table_open_cache_instances", 16},
                    {"table_definition_cache", 2000}, {"max_connections", 151},
                    {"innodb_open_files", 4000},      {"innodb_buffer_pool_size", 128 * kMiB}};
  double page_cost = 100;
  double variance = 1e-4;  // Of the logarithm of a round's ratio.
  TrafficOutcome outcome;
  std::mt19937_64 random{1};
  std::function<double(const Settings&)> fluke = [](const Settings&) { return 1; };

 private:
  Duration spent_{};
};

TuningPlan PlanWithin(uint64_t memory = 8 * kGiB, Duration budget = 20min) {
  return {{.tables = kTenantTables,
           .schemas = 100,
           .data_bytes = 380 * kMiB,
           .connections = 4,
           .cpus = 2,
           .descriptors = 20'000,
           .memory = memory},
          budget};
}

TEST(Tuner, KeepsWhatHelpsAndSaysWhatEachBringsAndCosts) {
  ModelTestbed testbed;
  const TuningPlan plan = PlanWithin();
  const Tuning tuning = Tune(testbed, plan);
  EXPECT_EQ(Join(AsOptions(tuning.kept), " "),
            "innodb_buffer_pool_size=384M table_open_cache=5600 table_open_cache_instances=2");
  const double truth =
      testbed.Show(tuning.kept).measured.PerSecond() / testbed.Show({}).measured.PerSecond();
  EXPECT_TRUE(tuning.confirmation.value().gain().interval.value().Holds(truth));

  const std::string file = WriteOptionFile(tuning, plan.demand);
  EXPECT_TRUE(Contains(file, "for 256 MiB more memory\ninnodb_buffer_pool_size=384M\n")) << file;
  EXPECT_TRUE(Contains(file, "descriptor limit of 11361 ")) << file;
}

TEST(Tuner, KeepsNothingThatHasEvidenceButNoEffect) {
  for (int seed = 0; seed < 50; ++seed) {
    ModelTestbed testbed;
    testbed.random.seed(seed);
    testbed.page_cost = 0;
    const Tuning tuning = Tune(testbed, PlanWithin());
    EXPECT_FALSE(tuning.kept.contains("innodb_buffer_pool_size"));
    EXPECT_TRUE(tuning.kept.contains("table_open_cache"));
  }
}

TEST(Tuner, TakesAwayWhatRodeAlong) {
  ModelTestbed testbed;
  testbed.start["table_open_cache"] = 2600;  // Enough, once it is not divided.
  TuningPlan plan = PlanWithin();
  plan.demand.cpus = 1;
  const Tuning tuning = Tune(testbed, plan);
  EXPECT_EQ(tuning.attempts.front().change.size(), 2);
  EXPECT_EQ(Join(AsOptions(tuning.kept), " "),
            "innodb_buffer_pool_size=384M table_open_cache_instances=1");
}

TEST(Tuner, DoesNotBelieveTheMeasurementThatChose) {
  ModelTestbed testbed;
  testbed.start["table_open_cache"] = 64'000;
  testbed.page_cost = 0;
  testbed.fluke = [is_first = true](const Settings&) mutable {
    return std::exchange(is_first, false) ? 1.5 : 1;
  };
  const Tuning tuning = Tune(testbed, PlanWithin());
  EXPECT_EQ(tuning.attempts.front().result, Attempt::Result::kHelps);
  EXPECT_TRUE(tuning.kept.empty());
}

TEST(Tuner, StaysWithinAnyMemoryLimitAndStillGains) {
  const uint64_t at_start = ModelTestbed().Show({}).memory;
  for (uint64_t limit = at_start - 10 * kMiB; limit < at_start + 500 * kMiB; limit += 20 * kMiB) {
    ModelTestbed testbed;
    const Tuning tuning = Tune(testbed, PlanWithin(limit));
    EXPECT_LE(testbed.Show(tuning.kept).memory, std::max(limit, at_start));
    EXPECT_EQ(tuning.kept.empty(), limit < at_start);
  }
}

TEST(Tuner, StaysWithinItsBudgetAndNamesWhatItLeft) {
  for (const Duration budget : {1min, 3min, 4min, 6min}) {
    ModelTestbed testbed;
    const Tuning tuning = Tune(testbed, PlanWithin(8 * kGiB, budget));
    EXPECT_LE(testbed.Spent(), budget);
    EXPECT_EQ(tuning.untried.empty(), tuning.kept.size() == 3);
  }
}

TEST(Tuner, WithLittleTimeConfirmsOneChangeAsAWhole) {
  ModelTestbed testbed;
  const TuningPlan plan = PlanWithin(8 * kGiB, 110s);
  const Tuning tuning = Tune(testbed, plan);
  EXPECT_EQ(tuning.kept.size(), 2);
  EXPECT_LE(testbed.Spent(), plan.budget);
  EXPECT_TRUE(Contains(WriteOptionFile(tuning, plan.demand), "lack of time\ntable_open_cache="));
}

TEST(Tuner, ItsFileDoesNotPassOffUntriedSettingsAsGood) {
  for (const TuningPlan& plan : {PlanWithin(100 * kMiB), PlanWithin(8 * kGiB, 1s)}) {
    ModelTestbed testbed;
    const std::string file = WriteOptionFile(Tune(testbed, plan), plan.demand);
    EXPECT_TRUE(Contains(file, "# The gain is unknown: ")) << file;
    EXPECT_TRUE(file.ends_with(".\n[mysqld]\n")) << file;
  }
}

TEST(Tuner, TriesNothingOnAServerThatIsWellSet) {
  ModelTestbed testbed;
  testbed.start["table_open_cache"] = 64'000;
  testbed.start["innodb_buffer_pool_size"] = kGiB;
  EXPECT_TRUE(Tune(testbed, PlanWithin()).attempts.empty());
}

TEST(Tuner, AdvisesToKeepTheSettingsOnlyIfItCanRuleAGainOut) {
  for (const bool is_noisy : {false, true}) {
    ModelTestbed testbed;
    testbed.start["table_open_cache"] = 64'000;
    testbed.page_cost = 0;
    if (is_noisy) testbed.variance = 0.1;
    const TuningPlan plan = PlanWithin();
    const Tuning tuning = Tune(testbed, plan);
    EXPECT_TRUE(tuning.kept.empty());
    EXPECT_EQ(AdviseOnTuning(tuning, plan).empty(), is_noisy);
    EXPECT_EQ(Contains(WriteOptionFile(tuning, plan.demand), "could not tell"), is_noisy);
    Result row;
    ReportTuning(tuning, plan, row);
    EXPECT_EQ(row.figures.by_name().contains("gain_high"), !is_noisy);
  }
}

TEST(Tuner, SaysWhatTheDescriptorLimitKeptItFromTrying) {
  // With the first, nothing at all can be tried.
  for (const uint64_t descriptors : {600, 9000, 20'000}) {
    ModelTestbed testbed;
    testbed.start["innodb_buffer_pool_size"] = kGiB;
    testbed.start["table_definition_cache"] = 4000;
    TuningPlan plan = PlanWithin();
    plan.demand.descriptors = descriptors;
    const Tuning tuning = Tune(testbed, plan);
    const std::string file = WriteOptionFile(tuning, plan.demand);
    EXPECT_EQ(Contains(file, "for lack of file descriptors"), descriptors < 20'000) << file;
    EXPECT_EQ(AdviseOnTuning(tuning, plan).empty(), descriptors == 600) << file;
  }
}

TEST(Tuner, TriesNothingUnderALoadThatDoesNotDoItsWork) {
  ModelTestbed testbed;
  testbed.outcome.failed_share = 0.73;
  EXPECT_TRUE(Tune(testbed, PlanWithin()).attempts.empty());
}

TEST(Tuner, MeasuresWeakerDurabilityButNeverKeepsIt) {
  ModelTestbed testbed;
  testbed.fluke = [](const Settings& other) { return other.contains("sync_binlog") ? 2 : 1; };
  TuningPlan plan = PlanWithin();
  plan.relaxation = {{"sync_binlog", 0}};
  const Tuning tuning = Tune(testbed, plan);
  EXPECT_NEAR(tuning.relaxed.value().gain().value, 2, 0.1);
  EXPECT_FALSE(Contains(WriteOptionFile(tuning, plan.demand), "sync_binlog"));
}

TEST(Candidates, NeverNeedMoreDescriptorsThanThereAre) {
  const ModelTestbed testbed;
  Demand demand = PlanWithin().demand;
  demand.descriptors = 9000;
  for (demand.tables = 300; demand.tables < 1'000'000; demand.tables *= 3) {
    for (const Candidate& candidate : Propose(testbed.Show({}), demand)) {
      for (const Settings& size : candidate.sizes) {
        EXPECT_FALSE(size.empty());
        EXPECT_LE(DescriptorsOf(testbed.Show(size).server), demand.descriptors);
      }
    }
  }
}

// What MySQL 8.0.33 made of these sizes.
TEST(PoolRounding, IsThatOfTheServer) {
  const PoolRounding rounding{.instances = 8};
  EXPECT_EQ(rounding.Up(200 * kMiB), 256 * kMiB);
  EXPECT_EQ(rounding.Up(1100 * kMiB), 2 * kGiB);
}

TEST(Candidates, HaveNoPoolThatTheServerWouldRoundUpBeyondTheMemory) {
  ModelTestbed testbed;
  testbed.start["innodb_buffer_pool_instances"] = 1;  // As a small pool reports it.
  const Observation seen = testbed.Show({});
  Demand demand = PlanWithin(seen.memory + 1700 * kMiB).demand;
  demand.data_bytes = 10 * kGiB;
  std::vector<uint64_t> pools;
  for (const Candidate& candidate : Propose(seen, demand)) {
    if (candidate.name != "innodb_buffer_pool_size") continue;
    for (const Settings& size : candidate.sizes) pools.push_back(size.at(candidate.name) / kMiB);
  }
  EXPECT_EQ(pools, (std::vector<uint64_t>{1024, 768, 384}));
}

TEST(WarmUp, CountsOnlyWhatCachesGain) {
  const auto status = [](uint64_t tables, uint64_t reads, uint64_t free) {
    return NamedValues({{"Open_tables", tables},
                        {"Innodb_buffer_pool_reads", reads},
                        {"Innodb_buffer_pool_pages_free", free}});
  };
  EXPECT_EQ(CacheFill(status(10, 0, 900), status(15, 100, 800)), 105);
  EXPECT_EQ(CacheFill(status(10, 0, 0), status(9, 5000, 0)), 0);    // A full pool.
  EXPECT_EQ(CacheFill(status(10, 7, 900), status(10, 7, 500)), 0);  // Inserts.
}

}  // namespace
}  // namespace mtbench
