#include "mtbench/steps/traffic.h"

#include "modes/all_modes.h"
#include "modes/traffic/meanwhile.h"
#include "mtbench/base/files.h"
#include "mtbench/observe/sync_counters.h"

namespace mtbench {
namespace {

const auto kWorkloadFlag = Flag("workload", takes::Path("FILE"),
                                "Your transactions; without it, a mix on the tables' keys")
                               .AsInput()
                               .Once();
const auto kReachFlag =
    Flag("reach", takes::OneOf("HOW", kReaches),
         "use: change schema on a pooled connection; connect: log in for each transaction")
        .WithDefault(Reach::kUse)
        .AsList();
const auto kPreparedFlag =
    Flag("prepared", takes::Nothing(), "Use server-side prepared statements");
const auto kPreparedCacheFlag =
    Flag("prepared-cache", takes::Count(1, 4096), "How many of them a connection keeps")
        .WithDefault(256)
        .AsList();

constexpr FindingKind kTransactionPace{
    "transaction_pace", "", "Transactions ran at {rate} a second; 1 in 100 took over {p99}."};

constexpr std::string_view kAlone = "alone";  // In the series.

Application ReadApplication(const Arguments& arguments) {
  Application application{.reach = arguments.Find(kReachFlag),
                          .popularity = ReadPopularity(arguments)};
  if (const auto file = arguments.Find(kWorkloadFlag)) {
    application.script =
        std::make_shared<WorkloadScript>(ReadUserText(*file, "--workload file"), file->string());
  }
  if (arguments.IsOn(kPreparedFlag)) application.prepared = arguments.Get(kPreparedCacheFlag);
  return application;
}

class ServeTenants : public Workload {
 public:
  explicit ServeTenants(const Arguments& arguments)
      : load_(ReadTimedLoad(arguments)),
        application_(ReadApplication(arguments)),
        meanwhile_(arguments),
        active_(arguments.Find(kActiveFlag)) {
    load_.batch = 1;  // The flag may be there for another mode of the list.
    if (application_.script && !meanwhile_.empty()) RefuseTakenNames(*application_.script);
  }

  Needs needs() const override {
    Needs needs = meanwhile_.needs();
    const auto& script = application_.script;
    const auto own = script ? script->preview().Privileges() : std::vector<std::string>{"SELECT"};
    needs.privileges.insert(needs.privileges.end(), own.begin(), own.end());
    needs.least_tenants = active_.value_or(0);
    needs.trusts_census = !meanwhile_.migrates();
    needs.takes_turns = meanwhile_.empty();
    needs.writes = needs.writes || application_.writes();
    needs.connections = load_.connections;
    // A server counts a session for a moment after its client has left.
    if (application_.reach == Reach::kConnect)
      needs.spare_connections += load_.connections.value_or(0);
    needs.transactions = script;
    return needs;
  }

  Labels RowLabels(const CatalogSpec& spec) const override {
    Labels labels = {{"active", std::to_string(active_.value_or(spec.schemas()))},
                     {"distribution", kDistributions.Name(application_.popularity.distribution)}};
    if (application_.reach == Reach::kConnect) labels.emplace_back("reach", "connect");
    if (application_.prepared) labels.emplace_back("prepared", "1");
    for (const Labels& more : {meanwhile_.RowLabels(), load_.RowLabels()})
      labels.insert(labels.end(), more.begin(), more.end());
    return labels;
  }

  std::vector<std::string> SampleSql(const CatalogSpec& spec,
                                     const ServerInfo& /*server*/) const override {
    std::vector<std::string> samples = application_.SampleSql(spec);
    for (const std::string& sql : meanwhile_.SampleSql(spec)) samples.push_back(sql);
    return samples;
  }

  std::string_view Lacks(std::string_view flag) const override {
    if (flag == kPreparedCacheFlag.name && !application_.prepared) return "--prepared";
    const bool is_of_change =
        flag == kAlterFlag.name || flag == kAlterSqlFlag.name || flag == kMigrationFlag.name;
    return is_of_change && !meanwhile_.migrates() ? "--meanwhile migrate" : "";
  }

  void Check(const CatalogSpec& spec, const Prospect& /*prospect*/) const override {
    if (active_ > spec.schemas()) {
      throw Refusal("--active {} is more than the catalog's {} tenants; raise --tenants", *active_,
                    spec.schemas());
    }
    application_.Check(spec);
    meanwhile_.Check(spec);
  }

  void TryOut(const CatalogSpec& spec, Catalog& catalog, const Dialect& dialect) const override {
    application_.TryOut(spec, catalog, dialect);
  }

  void Furnish(Trial& trial) const override {
    application_.Furnish(trial);
    meanwhile_.Furnish(trial);
  }

  void Run(Trial& trial) const override {
    load_.Connect(trial);
    Traffic traffic(trial, application_);
    // Each has another stream, or it would begin with just what the last one left in the caches.
    const auto stretch = [&](Duration time, uint64_t stream) {
      Phase phase = traffic.Over(active_.value_or(trial.spec().schemas()), stream);
      phase.lead.schedule = load_.For(time);
      return phase;
    };
    Phase warmup = stretch(load_.warmup, 1);
    warmup.title = "Warming up";
    trial.Prepare(warmup);

    Phase phase = stretch(load_.time, 2);
    traffic.ObserveCaches(phase);
    // The server counts the syncs of all work together.
    if (application_.writes() && meanwhile_.empty())
      phase.observers.push_back(ObserveSyncCounters(trial.node()));
    const auto explain = [&](Result& result) {
      load_.Explain(trial, result);
      traffic.RecordTransactions(result);
    };
    if (meanwhile_.empty()) return explain(trial.Measure(phase));
    Phase alone = stretch(load_.time, 3);
    alone.name = kAlone;
    alone.title = "Timing the traffic alone";
    meanwhile_.Measure(trial, phase, trial.TakeBaseline(alone), explain);
  }

 private:
  void RefuseTakenNames(const WorkloadScript& script) const {
    std::vector<std::string> taken = meanwhile_.names();
    taken.emplace_back(kAlone);
    for (const WorkloadTransaction& transaction : script.preview().transactions) {
      if (std::count(taken.begin(), taken.end(), transaction.name) == 0) continue;
      throw UsageError(
          "cannot use {}: line {}: --meanwhile has a row named {} too; rename this one",
          script.origin(), transaction.line, transaction.name);
    }
  }

  TimedLoad load_;
  Application application_;
  Meanwhile meanwhile_;
  std::optional<uint64_t> active_;
};

void ConcludeTraffic(const Row& row, Conclusions& conclusions) {
  if (!row.name().phase.empty()) return;
  conclusions.AddPace(row, kTransactionPace);
  ConcludeMeanwhile(row, conclusions);
}

}  // namespace

Mode TrafficMode() {
  return {.name = "traffic",
          .summary = "Run an application's transactions, each in one of many tenants",
          .flags = {&kWorkloadFlag, &kTimeFlag, &kWarmupFlag, &kRateFlag, &kConnectionsFlag,
                    &kReachFlag, &kPreparedFlag, &kPreparedCacheFlag, &kActiveFlag,
                    &kDistributionFlag, &kZipfExponentFlag, &kParetoShareFlag, &kMeanwhileFlag,
                    &kMeanwhileAlterFlag, &kAlterSqlFlag, &kMigrationFlag},
          .make = Make<ServeTenants>,
          .conclude_row = ConcludeTraffic};
}

}  // namespace mtbench
