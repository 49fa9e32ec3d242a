#include "modes/all_modes.h"
#include "modes/growth/inserter.h"
#include "mtbench/modes/shared_flags.h"

namespace mtbench {
namespace {

const auto kGrowthTimeFlag = kTimeFlag.WithDefault(std::chrono::seconds(60));
const auto kPatternFlag =
    Flag("pattern", takes::OneOf("NAME", kPatterns), "The index's keys: append, random or prefixed")
        .WithDefault(Pattern::kRandom)
        .AsList();
const auto kRowsFlag = Flag("rows", takes::Count(1, UINT32_MAX), "Stop after this many rows");
const auto kSizeFlag = Flag("size", takes::Bytes(), "Stop at this much data, such as 2G");
const auto kRowsPerInsertFlag =
    Flag("rows-per-insert", takes::Count(1, 5000), "Rows in each statement").WithDefault(100);

constexpr FindingKind kLatencyOfInserts{"latency_is", "Latency is",
                                        "that of a statement with {rows} rows"};

class Growth : public OneTrial {
 public:
  explicit Growth(const Arguments& arguments)
      : pattern_(arguments.Get(kPatternFlag)),
        rows_(arguments.Find(kRowsFlag)),
        bytes_(arguments.Find(kSizeFlag)),
        time_(rows_ || bytes_ ? arguments.Find(kGrowthTimeFlag) : arguments.Get(kGrowthTimeFlag)),
        rows_each_(arguments.Get(kRowsPerInsertFlag)) {}

  Needs needs() const override {
    return {.effect = Effect::kWrites,
            .privileges = {"INSERT", "DROP"},
            .effort = {time_.value_or(kGrowthTimeFlag.default_value.value())}};
  }

  StrategyTraits traits() const override { return {.shape = ShapeFor(pattern_)}; }

  void Check(const CatalogSpec& spec, const Prospect& /*prospect*/) const override {
    if (!spec.is_innodb())
      throw Refusal("--mode growth goes by InnoDB's buffer pool; leave --engine out");
  }

  void Prepare(Trial& trial) const override {
    const bool used_before = trial.catalog().stored().has_value();
    BuildCatalog(trial);
    if (!used_before) return;
    ChooseLayout(trial);
    trial.catalog().record().ForgetSeeds();
    trial.Prepare(EachTable(trial, "Emptying tables", IndexSet::FirstOf(trial.spec().tables),
                            "TRUNCATE TABLE {schema}.{table}", Send));
  }

  void Measure(Trial& trial) const override {
    Quota quota{rows_.value_or(UINT64_MAX), bytes_.value_or(UINT64_MAX),
                std::make_shared<DataGrowth>(trial.node().admin(), trial.node().info())};
    const auto make_step = [&](Client& client, size_t worker) -> Step {
      return Inserter(client, trial.spec(), pattern_, rows_each_, quota,
                      Random(trial.setup().seed, worker));
    };
    Result& result = trial.Measure(
        {.title = "Inserting",
         .lead = {.unit = "row", .operations = rows_, .schedule = {time_}, .make_step = make_step},
         .fills_disk = true,
         .observers = {quota.growth}});
    result.findings.insert(result.findings.begin(),
                           {kLatencyOfInserts, {{"rows", as::Count(rows_each_)}}});
  }

  std::vector<std::string> SampleSql(const CatalogSpec& /*spec*/,
                                     const ServerInfo& /*server*/) const override {
    return {Inserter::SampleSql()};
  }

  Labels RowLabels(const CatalogSpec& /*spec*/) const override {
    return {{"pattern", kPatterns.Name(pattern_)}};
  }
  uint64_t DefaultTables(const ServerInfo* /*server*/) const override { return 1; }

 private:
  Pattern pattern_;
  std::optional<uint64_t> rows_;
  std::optional<uint64_t> bytes_;
  std::optional<Duration> time_;
  uint64_t rows_each_;
};

}  // namespace

Mode GrowthMode() {
  return {.name = "growth",
          .summary = "Insert until the data outgrows the buffer pool, and watch the rate",
          .flags = {&kGrowthTimeFlag, &kPatternFlag, &kRowsFlag, &kSizeFlag, &kRowsPerInsertFlag},
          .make = Make<Growth>,
          .conclude_row = ConcludeDecay};
}

}  // namespace mtbench
