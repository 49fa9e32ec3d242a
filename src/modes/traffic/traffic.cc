#include "modes/all_modes.h"
#include "modes/traffic/suffering.h"
#include "modes/traffic/tenant_load.h"
#include "mtbench/observe/sync_counters.h"

namespace mtbench {
namespace {

constexpr FindingKind kTransactionPace{
    "transaction_pace", "",
    "Transactions ran at {rate} a second; 1 in 100 took over {p99}, against a median of {p50}."};
constexpr FindingKind kChosenRate{"chosen_rate", "Rate chosen",
                                  "{share} of the {most} a second that a closed loop got done",
                                  Severity::kInfo, "give your application's as --rate"};

// A closed loop would hide a stall: a connection that is held up sends nothing more. So beside
// chores there is always a rate. This share of the most leaves room for them, and for catching up.
constexpr double kLoadBesideChores = 0.25;
constexpr std::chrono::seconds kTimeToFindRate(1);

class ServeTenants : public TenantLoad {
 public:
  explicit ServeTenants(const Arguments& arguments)
      : TenantLoad(Service::Read(arguments).WithChores(arguments)),
        active_(arguments.Find(kActiveFlag)) {}

  Needs needs() const override {
    Needs needs = TenantLoad::needs();
    needs.least_tenants = active_.value_or(0);
    needs.takes_turns = service().meanwhile.empty();
    return needs;
  }

  Labels RowLabels(const CatalogSpec& spec) const override {
    Labels labels = TenantLoad::RowLabels(spec);
    labels.emplace(labels.begin(), "active", std::to_string(active_.value_or(spec.schemas())));
    return labels;
  }

  std::string_view Lacks(std::string_view flag) const override {
    const std::string_view lack = service().meanwhile.empty() ? LackOf(service().load, flag) : "";
    return lack.empty() ? TenantLoad::Lacks(flag) : lack;
  }

  void Check(const CatalogSpec& spec, const Prospect& prospect) const override {
    if (active_ > spec.schemas()) {
      throw Refusal("--active {} is more than the catalog's {} tenants; raise --tenants", *active_,
                    spec.schemas());
    }
    TenantLoad::Check(spec, prospect);
  }

  void Run(Trial& trial) const override {
    TimedLoad load = service().load;
    const Meanwhile& meanwhile = service().meanwhile;
    load.Connect(trial);
    Traffic traffic(trial, service().application);
    // Each has another stream, or it would begin with just what the last one left in the caches.
    const auto stretch = [&](Duration time, uint64_t stream) {
      Phase phase = traffic.Over(active_.value_or(trial.spec().schemas()), stream);
      phase.lead.schedule = load.For(time, trial.arrival_seed());
      return phase;
    };
    Phase warmup = stretch(load.warmup, 1);
    warmup.title = "Warming up";
    trial.Prepare(warmup);

    std::optional<double> most;
    if (!meanwhile.empty() && !load.rate) {
      Phase closed_loop = stretch(kTimeToFindRate, 4);
      closed_loop.title = "Choosing a rate";
      most = trial.Prepare(closed_loop).PerSecond();
      if (most == 0) traffic.CheckTransactions();  // Throws, since all failed.
      load.rate = kLoadBesideChores * *most;
    }

    Phase phase = stretch(load.time, 2);
    traffic.ObserveCaches(phase);
    // The server counts the syncs of all work together.
    if (service().application.writes() && meanwhile.empty())
      phase.observers.push_back(ObserveSyncCounters(trial.node()));
    const auto explain = [&](Result& result) {
      if (most)
        result.findings.push_back(
            {kChosenRate, {{"share", as::Share(kLoadBesideChores)}, {"most", as::Rate(*most)}}});
      load.Explain(trial, result);
      traffic.RecordTransactions(result);
    };
    if (meanwhile.empty()) return explain(trial.Measure(phase));

    Phase baseline = stretch(load.time, 3);
    baseline.name = kAlone;
    baseline.title = "Timing the traffic alone";
    const Measurement alone = trial.TakeBaseline(baseline);
    ReportSuffering(meanwhile.names(), alone,
                    meanwhile.Measure(trial, phase, Meanwhile::Until::kMigrated, explain));
  }

 private:
  std::optional<uint64_t> active_;
};

void ConcludeTraffic(const Row& row, Conclusions& conclusions) {
  if (!row.name().phase.empty()) return;
  conclusions.AddPace(row, kTransactionPace);
  ConcludeSuffering(row, conclusions);
}

}  // namespace

Mode TrafficMode() {
  return {.name = "traffic",
          .summary = "Run an application's transactions, each in one of many tenants",
          .flags = Meanwhile::FlagsAfter(
              Service::FlagsAfter({&kTimeFlag, &kRateFlag, &kArrivalsFlag, &kActiveFlag,
                                   &kReplicaFlag, &kReplicaThreadsFlag})),
          .make = Make<ServeTenants>,
          .conclude_row = ConcludeTraffic};
}

}  // namespace mtbench
