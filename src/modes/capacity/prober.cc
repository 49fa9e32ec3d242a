#include "modes/capacity/prober.h"

#include <unistd.h>

#include "mtbench/base/control_group.h"
#include "mtbench/observe/cpu_meter.h"

namespace mtbench {
namespace {

constexpr Metric kProbedTenants{"probed_tenants", Unit::kCount, Better::kNeither, "tenants"};
constexpr Metric kMetGoal{"met_goal", Unit::kFlag, Better::kHigher, "met the goal"};
constexpr Metric kSteady{"steady", Unit::kFlag, Better::kHigher, "steady caches"};
constexpr Metric kJudgedP99{"judged_p99_us", Unit::kMicros, Better::kLower, "p99 that counts"};

constexpr std::chrono::minutes kLongestWarmUp(2);
// A migration of a small catalog is over before there are enough samples.
constexpr int kMostRunsForSamples = 10;
constexpr int kMostSlowerTries = 2;
constexpr int kMostDisturbedRuns = 12;  // In a whole search.
// A table's first use after a start costs more than a miss, and no counter tells the two apart.
constexpr uint64_t kTransactionsToWarmTable = 3;

// Of the CPU time that the process could have had. Under a quota, it runs out while CPUs are idle.
double ShareOfCpus(Duration used, const Measurement& measured, pid_t process) {
  const double quota = ControlGroup::Of(process).CpuQuota().value_or(0);
  return std::max(measured.machine.ShareOf(used),
                  Ratio(Seconds(used), quota * Seconds(measured.elapsed)));
}

void ReadEvidence(const Result& row, const CacheCounters& counters, const LocalServer& server,
                  Reading& reading) {
  const Measurement& measured = row.measurement;
  const MachineLoad& machine = measured.machine;
  reading.is_client_limited = row.figures.Has(metric::kClientLimited);
  if (server.pid && machine.server > Duration())
    reading.server_cpu = ShareOfCpus(machine.server, measured, *server.pid);
  reading.client_cpu = ShareOfCpus(measured.cpu, measured, getpid());
  const Duration in_service = measured.service_time.total();
  reading.busy_connections = Ratio(in_service.count(), measured.elapsed.count());
  const Duration row_locks = std::chrono::milliseconds(counters.RiseOf("Innodb_row_lock_time"));
  reading.row_lock_share = Ratio(row_locks.count(), in_service.count());
  reading.caches = counters.RatesOver(measured.operations);
}

Reading Finish(Reading reading, const Goal& goal, Traffic& traffic, Result& row) {
  traffic.Check(row);
  reading.outcome = traffic.Outcome();
  reading.outcome.SetIn(row.figures);
  reading.row = &row;
  reading.measured = row.measurement;
  reading.machine_busy = row.machine_busy();
  row.figures.Set(kProbedTenants, reading.tenants);
  row.figures.Set(kSteady, reading.is_steady ? 1 : 0);
  row.figures.Set(kMetGoal, Passes(Judge(reading, goal)) ? 1 : 0);
  if (reading.latency.count() > 0) row.figures.Set(kJudgedP99, Micros(reading.p99()));
  return reading;
}

}  // namespace

Reading Prober::Take(const LimitSearch::Probe& probe) {
  Order order{.name = probe.confirms ? "confirm" : "probe",
              .purpose = probe.confirms ? "to confirm" : "",
              .tenants = probe.size,
              .confirms = probe.confirms,
              .has_operations = !topology_.setup().operations.empty()};
  Reading reading = RunUndisturbed(order);
  for (int tries = 0; tries < kMostSlowerTries && MayHaveFailedOfHurry(reading, goal_); ++tries) {
    order.ceiling = reading.rate;
    reading = RunUndisturbed(order);
  }
  for (int runs = 1; runs < kMostRunsForSamples; ++runs) {
    if (reading.latency.count() >= SamplesFor(probe.confirms) ||
        Judge(reading, goal_) == LimitSearch::Outcome::kClearFail ||
        goal_.work.FindsTooLittle(reading.outcome))
      break;
    topology_.recorder().Note(
        fmt::format("Only {} of the {} transactions for a p99 so far; run {} of at most {}",
                    FormatCount(reading.latency.count()), FormatCount(SamplesFor(probe.confirms)),
                    runs + 1, kMostRunsForSamples));
    reading.Add(RunUndisturbed(order));
  }
  return reading;
}

Reading Prober::Watch(uint64_t tenants, StateCounts& states) {
  return RunUndisturbed({.name = "watch",
                         .purpose = topology_.setup().operations.empty() ? "watched" : "alone",
                         .tenants = tenants,
                         .states = &states});
}

Reading Prober::Concentrate(uint64_t tenants, uint64_t few) {
  return RunUndisturbed({.name = "control",
                         .purpose = fmt::format("their load on {}", FormatCount(few)),
                         .tenants = tenants,
                         .active = few});
}

Reading Prober::RunUndisturbed(const Order& order) {
  while (true) {
    Reading reading = Run(order);
    if (reading.rate > 0) quietest_ = std::min(quietest_, reading.foreign_cpu());
    if (reading.uses_up_cpus()) reserve_ = kReserve;
    if (!MayHaveFailedOfOtherWork(reading, goal_, quietest_) ||
        disturbed_runs_ == kMostDisturbedRuns)
      return reading;
    ++disturbed_runs_;
    topology_.recorder().Note(
        fmt::format("Other work took {} of the CPUs, so that failure does not count",
                    FormatPercent(reading.foreign_cpu())));
  }
}

Reading Prober::Run(const Order& order) {
  if (!topology_.primary().can_restart()) return Measure(topology_, order);
  const SandboxSettings settings = topology_.primary().sandbox()->settings();
  if (order.has_operations && AnyLastingChange(topology_.setup().operations)) {
    warm_tenants_ = 0;
    Reading reading;
    topology_.RunOnCopy(settings, topology_.recorder(), nullptr,
                        [&](Topology& copy) { reading = Measure(copy, order); });
    Restart(settings);
    return reading;
  }
  // A server keeps the memory that it took to make the tables, or to serve more tenants.
  if (goal_.memory || order.confirms) Restart(settings);
  return Measure(topology_, order);
}

void Prober::Restart(const SandboxSettings& settings) {
  topology_.Restart(settings);
  warm_tenants_ = 0;
}

Warmth Prober::Warm(Trial& trial, Traffic& traffic, const Order& order) {
  WarmUpBounds bounds{load_.pacing.warmup, kLongestWarmUp, goal_.memory};
  if (order.active > warm_tenants_) {
    bounds.least_operations = kTransactionsToWarmTable * trial.spec().FirstTableOf(order.active);
    warm_tenants_ = order.active;
  }
  return WarmUp(trial, traffic.Over(2 * runs_), bounds);
}

Reading Prober::Measure(Topology& topology, const Order& order) {
  ++runs_;
  Labels labels = labels_;
  labels.insert(labels.end(),
                {{"step", std::to_string(runs_)}, {"active", std::to_string(order.active)}});
  Trial trial(topology);
  trial.GetReady();
  Pacing load = load_.pacing;
  trial.AddClientsUpTo(load.connections.value_or(0));
  Application application = std::get<Application>(load_.work);
  application.active = order.active;
  Traffic traffic(trial, application);

  const Warmth warmth = Warm(trial, traffic, order);
  Reading reading{.tenants = order.tenants,
                  .purpose = order.purpose,
                  .reserve = reserve_,
                  .ceiling = warmth.per_second,
                  .is_steady = warmth.is_steady,
                  .memory = trial.node().local().ResidentBytes()};
  if (!reading.is_steady || reading.Exceeds(goal_.memory)) {
    Result& row = trial.topology().Record("warm-up", "transaction", warmth.measured, labels);
    row.summarised = false;
    row.is_probe = true;
    return Finish(reading, goal_, traffic, row);
  }

  const Pace pace = PaceFor(reading.DemandOf(goal_), order.ceiling.value_or(reading.ceiling),
                            load.time, order.confirms);
  load.rate = reading.rate = pace.rate;
  Phase phase = traffic.Over(2 * runs_ + 1);
  phase.name = order.name;
  phase.labels = labels;
  phase.lead.schedule = load.For(pace.time, Random(trial.setup().arrival_seed, runs_).Next());
  phase.is_profiled = order.states != nullptr;
  const auto counters = traffic.ObserveCaches(phase);
  std::shared_ptr<SessionStates> states;
  if (order.states != nullptr) {
    states = std::make_shared<SessionStates>(trial.node().endpoint(), trial.spec().prefix);
    phase.observers.push_back(states);
  }

  phase.is_probe = true;
  if (!order.has_operations) phase.with_operations = Phase::WithOperations::kNot;
  phase.explain = [&](Result& result) {
    result.summarised = !result.profiles.empty();
    load.DescribeOpenLoop(result);
  };
  Result& row = trial.Measure(phase);

  const Measurement& measured = row.measurement;
  reading.latency = order.has_operations ? measured.accompanied.latency : measured.latency;
  reading.backlog = BacklogShare(measured);
  reading.memory = trial.node().local().ResidentBytes();
  ReadEvidence(row, *counters, trial.node().local(), reading);
  if (states) *order.states = states->counts();
  return Finish(reading, goal_, traffic, row);
}

}  // namespace mtbench
