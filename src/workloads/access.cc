#include "mtbench/observe/cache_counters.h"
#include "mtbench/workloads/creation.h"
#include "mtbench/workloads/row_access.h"
#include "mtbench/workloads/shared_flags.h"
#include "mtbench/workloads/timed_load.h"

namespace mtbench {
namespace {

constexpr Flag kDistributionFlag{
    "distribution", Flag::Kind::kList, "NAME,...",
    "uniform, zipf, pareto, sequential, or local: each worker keeps to its own tables (uniform)"};
constexpr Flag kZipfExponentFlag{"zipf-exponent", Flag::Kind::kValue, "S",
                                 "The table of rank k is used in proportion to 1/k^S (0.99)"};
constexpr Flag kParetoShareFlag{
    "pareto-share", Flag::Kind::kValue, "PERCENT",
    "This share of the statements goes to the other share of the tables (80)"};

class Access : public Workload {
 public:
  explicit Access(const Arguments& arguments) : load_(arguments), access_(arguments) {
    Popularity& popularity = access_.popularity;
    popularity.distribution =
        arguments.Choice(kDistributionFlag, kDistributions).value_or(Distribution::kUniform);
    popularity.zipf_exponent =
        arguments.Real(kZipfExponentFlag, 0.01, 5).value_or(popularity.zipf_exponent);
    popularity.pareto_share = arguments.Real(kParetoShareFlag, 50, 99.9).value_or(80) / 100;
  }

  void Check(Bench& bench) const override { access_.ActiveOf(bench.spec()); }

  void Run(Bench& bench) const override {
    const uint64_t active = access_.ActiveOf(bench.spec());
    BuildCatalog(bench);
    access_.SeedRows(bench, active);

    // Another stream, or the measured run would begin with just the tables that are cached.
    Phase warmup = access_.Over(bench, active, 1, load_.batch);
    warmup.activity = "Warming up";
    warmup.schedule = load_.For(load_.warmup);
    bench.Prepare(warmup);

    Phase phase = access_.Over(bench, active, 0, load_.batch);
    phase.schedule = load_.For(load_.time);
    phase.observers.push_back(std::make_shared<CacheCounters>(bench.admin(), bench.clients()));
    if (access_.op == Op::kInsert) ObserveAsUsual(bench, phase, {});
    load_.Explain(bench, bench.Measure(phase));
  }

  std::vector<std::string> SampleSql(const CatalogSpec& spec,
                                     const Dialect& /*dialect*/) const override {
    return {access_.Sql(spec)};
  }

  Labels RowLabels(const CatalogSpec& spec) const override {
    Labels labels = {{"op", kOps.Name(access_.op)},
                     {"active", std::to_string(access_.active.value_or(spec.tables))},
                     {"distribution", kDistributions.Name(access_.popularity.distribution)}};
    if (access_.placement == Placement::kPacked) labels.emplace_back("placement", "packed");
    for (const auto& label : load_.RowLabels()) labels.push_back(label);
    return labels;
  }

  uint64_t DefaultTables(const ServerInfo* /*server*/) const override {
    return std::max(kDefaultTables, access_.active.value_or(0));
  }

  Needs needs() const override {
    return {.privileges = access_.Privileges(), .batching = load_.batching()};
  }

 private:
  TimedLoad load_;
  RowAccess access_;
};

}  // namespace

Mode AccessMode() {
  return {.name = "access",
          .summary = "Select or insert single rows over a set of active tables",
          .catalog_use = CatalogUse::kUses,
          .flags = {&kTimeFlag, &kWarmupFlag, &kRateFlag, &kBatchFlag, &kOpFlag, &kActiveFlag,
                    &kPlacementFlag, &kDistributionFlag, &kZipfExponentFlag, &kParetoShareFlag},
          .make = Make<Access>};
}

}  // namespace mtbench
