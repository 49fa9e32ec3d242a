#include <algorithm>

#include "mtbench/observe/cache_counters.h"

#include "modes/all_modes.h"
#include "modes/shared_flags.h"

namespace mtbench {
namespace {

class Access : public Workload {
 public:
  explicit Access(const Arguments& arguments)
      : load_(ReadTimedLoad(arguments, kStatementArrivalsFlag)), access_(ReadRowAccess(arguments)) {
    access_.popularity = ReadPopularity(arguments);
  }

  Needs needs() const override {
    return {.privileges = access_.Privileges(),
            .least_tables = access_.active.value_or(0),
            .trusts_census = true,
            .takes_turns = true,
            .writes = access_.op == Op::kInsert,
            .batching = load_.batching(),
            .connections = load_.connections,
            .effort = {load_.length()}};
  }

  std::string_view Lacks(std::string_view flag) const override {
    if (flag == kPlacementFlag.name && !access_.active &&
        access_.popularity.distribution == Distribution::kUniform)
      return "--active, or a --distribution that is not uniform";
    const std::string_view lack = LackOf(load_, flag);
    return lack.empty() ? LackOf(access_.popularity, flag) : lack;
  }

  void Check(const CatalogSpec& spec, const Prospect& /*prospect*/) const override {
    access_.ActiveOf(spec);
  }

  void Furnish(Trial& trial) const override {
    access_.Furnish(trial);
    access_.SeedRows(trial, access_.ActiveOf(trial.spec()), std::max(load_.time, load_.warmup));
  }

  void Run(Trial& trial) const override {
    const uint64_t active = access_.ActiveOf(trial.spec());
    load_.Connect(trial);
    // Another stream, or the measured run would begin with just the tables that are cached.
    Phase warmup = access_.Over(trial, active, 1, load_.batch);
    warmup.title = "Warming up";
    warmup.lead.schedule = load_.For(load_.warmup, trial.arrival_seed());
    trial.Prepare(warmup);

    Phase phase = access_.Over(trial, active, 0, load_.batch);
    phase.lead.schedule = load_.For(load_.time, trial.arrival_seed());
    phase.observers.push_back(
        std::make_shared<CacheCounters>(trial.node().admin(), trial.clients()));
    if (access_.op == Op::kInsert) ObserveAsUsual(trial, phase, {});
    load_.Explain(trial, trial.Measure(phase));
  }

  std::vector<std::string> SampleSql(const CatalogSpec& spec,
                                     const ServerInfo& /*server*/) const override {
    return {access_.SampleSql(spec)};
  }

  Labels RowLabels(const CatalogSpec& spec) const override {
    Labels labels = {{"op", kOps.Name(access_.op)},
                     {"active", std::to_string(access_.active.value_or(access_.UsableOf(spec)))},
                     {"distribution", kDistributions.Name(access_.popularity.distribution)}};
    if (access_.placement == Placement::kPacked) labels.emplace_back("placement", "packed");
    for (const auto& label : load_.RowLabels()) labels.push_back(label);
    return labels;
  }

 private:
  TimedLoad load_;
  RowAccess access_;
};

}  // namespace

Mode AccessMode() {
  return {.name = "access",
          .summary = "Select or insert single rows over a set of active tables",
          .flags = {&kTimeFlag, &kWarmupFlag, &kRateFlag, &kStatementArrivalsFlag,
                    &kConnectionsFlag, &kBatchFlag, &kOpFlag, &kActiveFlag, &kPlacementFlag,
                    &kDistributionFlag, &kZipfExponentFlag, &kParetoShareFlag},
          .make = Make<Access>,
          .conclude_row = [](const Row& row, Conclusions& conclusions) {
            conclusions.AddPace(row, kStatementPace);
          }};
}

}  // namespace mtbench
