#include <unistd.h>

#include "modes/capacity/capacity.h"

namespace mtbench {
namespace {

constexpr Metric kProbedTenants{"probed_tenants", kCount, kNeither, "tenants"};
constexpr Metric kMetGoal{"met_goal", kFlag, kHigher, "met the goal"};
constexpr Metric kSteady{"steady", kFlag, kHigher, "steady caches"};
constexpr Metric kJudgedP99{"judged_p99_us", kMicros, kLower, "p99 that counts"};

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
  reading.busy_connections = Ratio(in_service, measured.elapsed);
  const Duration row_locks = std::chrono::milliseconds(counters.RiseOf("Innodb_row_lock_time"));
  reading.row_lock_share = Ratio(row_locks, in_service);
  reading.caches = counters.RatesOver(measured.operations);
}

Reading Finish(Reading reading, const Goal& goal, Sender& traffic, Result& row) {
  traffic.Check(row);
  reading.outcome = traffic.Outcome();
  reading.outcome.SetIn(row.figures);
  reading.row = &row;
  reading.measured = row.measurement;
  reading.machine_busy = row.machine_busy();
  row.figures.Set(kProbedTenants, reading.tenants);
  row.figures.Set(kSteady, reading.is_steady);
  row.figures.Set(kMetGoal, Passes(Judge(reading, goal)));
  if (reading.latency.count() > 0) row.figures.Set(kJudgedP99, Micros(reading.p99()));
  return reading;
}

}  // namespace

double Reading::DemandOf(const Goal& goal) const {
  return goal.tenant_rate * static_cast<double>(tenants) * (1 + reserve);
}

void Reading::Add(const Reading& later) {
  Reading earlier = std::exchange(*this, later);
  const double weight = Ratio(earlier.latency.count(), earlier.latency.count() + latency.count());
  for (const auto share : {&TrafficOutcome::empty_share, &TrafficOutcome::missed_share,
                           &TrafficOutcome::failed_share}) {
    if (outcome.*share && earlier.outcome.*share)
      outcome.*share = std::lerp(*(outcome.*share), *(earlier.outcome.*share), weight);
  }
  latency += earlier.latency;
  backlog = std::max(backlog, earlier.backlog);
  memory = std::max(memory, earlier.memory);
  machine_busy = machine_busy || earlier.machine_busy;
}

LimitSearch::Outcome Judge(const Reading& reading, const Goal& goal) {
  using enum LimitSearch::Outcome;
  // One stall can spoil a p99, or leave a small backlog. It takes more to spoil a p90.
  if (reading.Exceeds(goal.memory) || !reading.is_steady || reading.latency.count() == 0 ||
      reading.backlog > 5 * kTolerableBacklog || reading.latency.Percentile(0.9) > goal.p99 ||
      reading.outcome.failed_share > 5 * goal.work.most_failed)
    return kClearFail;
  if (reading.backlog > kTolerableBacklog || reading.p99() > goal.p99 ||
      goal.work.FailsTooOften(reading.outcome))
    return kCloseFail;
  const bool is_sure = reading.latency.count() >= kSamplesForP99;
  return is_sure && reading.p99() < goal.p99 * kClearShare ? kClearPass : kClosePass;
}

double GuessLimit(const Reading& reading, const Goal& goal) {
  // Fewer tenants seldom mend that, so the search should come to its end in large steps.
  if (goal.work.FailsTooOften(reading.outcome)) return 0;
  if (!reading.Exceeds(goal.memory)) return reading.ceiling / goal.tenant_rate;
  return static_cast<double>(reading.tenants) * Ratio(goal.memory.value(), reading.memory.value());
}

uint64_t SamplesFor(bool confirms) { return confirms ? 2 * kSamplesForP99 : kSamplesForP99; }

Pace PaceFor(double rate, double ceiling, Duration time, bool confirms) {
  constexpr double kLightLoad = 0.2;  // Of the ceiling: hardly a queue forms.
  if (confirms) time *= 3;
  const double samples = 1.1 * static_cast<double>(SamplesFor(confirms));
  const Duration patience = confirms ? 4 * time : time;
  const double hurried =
      std::max(rate, std::min(samples / Seconds(patience), kLightLoad * ceiling));
  return {hurried, std::max(time, FromSeconds(samples / hurried))};
}

bool IsHurried(const Reading& reading, const Goal& goal) {
  return reading.rate > reading.DemandOf(goal);
}

bool MayHaveFailedOfHurry(const Reading& reading, const Goal& goal) {
  return IsHurried(reading, goal) && !Passes(Judge(reading, goal)) &&
         !reading.FailsAtAnyPace(goal) &&
         reading.measured.service_time.Percentile(0.99) <= goal.p99;
}

bool MayHaveFailedOfOtherWork(const Reading& reading, const Goal& goal, double quietest) {
  constexpr double kDisturbance = 0.05;
  return reading.foreign_cpu() > quietest + kDisturbance && !Passes(Judge(reading, goal)) &&
         !reading.FailsAtAnyPace(goal) &&
         reading.rate * (1 - reading.foreign_cpu()) < 1.5 * reading.ceiling;
}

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
        goal_.work.IsUnlikeLife(reading.outcome))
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

WarmUpResult Prober::Warm(Trial& trial, Sender& traffic, const Order& order) {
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
  Extend(labels, {{"step", std::to_string(runs_)}, {"active", std::to_string(order.active)}});
  Trial trial(topology);
  trial.GetReady();
  Load own = load_;
  std::get<Workload>(own.work).active = order.active;
  Pacing& load = own.pacing;
  const std::unique_ptr<Sender> sender = own.Open(trial);
  Sender& traffic = *sender;

  const WarmUpResult warm_up = Warm(trial, traffic, order);
  Reading reading{.tenants = order.tenants,
                  .purpose = order.purpose,
                  .reserve = reserve_,
                  .ceiling = warm_up.per_second,
                  .is_steady = warm_up.is_steady,
                  .memory = trial.server().local().ResidentBytes()};
  if (!reading.is_steady || reading.Exceeds(goal_.memory)) {
    Result& row = trial.topology().Record("warm-up", "transaction", warm_up.measured, labels);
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
    states = std::make_shared<SessionStates>(trial.server().endpoint(), trial.spec().prefix);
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
  reading.memory = trial.server().local().ResidentBytes();
  ReadEvidence(row, *counters, trial.server().local(), reading);
  if (states) *order.states = states->counts();
  return Finish(reading, goal_, traffic, row);
}

std::optional<uint64_t> Grower::bound() const {
  const std::optional<uint64_t> tables = topology_.setup().most_tables;
  if (!tables) return std::nullopt;
  return spec_.SchemaOf(*tables - 1) + 1;
}

uint64_t Grower::Most() const { return std::min(bound().value_or(UINT64_MAX), MostOnDisk()); }

// Half of the time is left for the probes. A first, short step shows the pace.
uint64_t Grower::MostWithin(const TimeBudget& time) const {
  const std::optional<Duration> left = time.left();
  if (!left) return UINT64_MAX;
  constexpr uint64_t kFewestToTime = 4;
  const uint64_t there = spec_.schemas();
  if (timed_tenants_ == 0) return there + std::max<uint64_t>(there / 2, kFewestToTime);
  return there + static_cast<uint64_t>(Ratio(left->count() / 2, growing_.count()) *
                                       static_cast<double>(timed_tenants_));
}

DiskSpace Grower::FootprintOfTenant() const {
  const Storage storage = Storage::Of(topology_.primary().info());
  // The estimate has a part that does not grow with the tenants.
  const uint64_t tenants = spec_.numbering().cycle_schemas();
  CatalogSpec grown = spec_;
  grown.tables = kMostTables;
  const DiskSpace one = EstimateFootprint(grown, spec_.FirstTableOf(tenants), storage);
  const DiskSpace two = EstimateFootprint(grown, spec_.FirstTableOf(2 * tenants), storage);
  return {(two.bytes - one.bytes) / tenants, (two.inodes - one.inodes) / tenants};
}

uint64_t Grower::MostOnDisk() const {
  const uint64_t most = spec_.SchemaOf(kMostTables);
  const std::optional<fs::path>& folder = topology_.primary().local().data_folder;
  if (!folder) return most;

  const DiskSpace each = FootprintOfTenant();
  const DiskSpace usable = FileSystem(*folder).Usable();
  // The probes write too, and each server holds all tenants.
  const double share = Ratio(0.8, topology_.servers());
  double more = share * Ratio(usable.bytes, each.bytes);
  if (each.inodes > 0) more = std::min(more, share * Ratio(usable.inodes, each.inodes));
  // Each probe then has a copy of all.
  if (AnyLastingChange(topology_.setup().operations))
    more = std::max(0.0, (more - static_cast<double>(spec_.schemas())) / 2);
  return std::min(most, spec_.schemas() + static_cast<uint64_t>(more));
}

void Grower::GrowTo(uint64_t tenants) {
  const uint64_t tables =
      std::min(spec_.FirstTableOf(tenants), topology_.setup().most_tables.value_or(kMostTables));
  if (tables <= spec_.tables) return;
  const uint64_t had = spec_.schemas();
  const std::optional<uint64_t> before = topology_.primary().local().DataBytes();
  const auto began = Clock::now();
  topology_.Grow(tables);
  Trial(topology_).PrepareCatalog();
  topology_.recorder().report.findings.clear();  // They were of a part of the catalog.
  growing_ += Clock::now() - began;
  timed_tenants_ += tenants - had;
  if (const auto after = topology_.primary().local().DataBytes(); before && after > before) {
    added_tenants_ += tenants - had;
    added_bytes_ += static_cast<double>(*after - *before);
  }
}

std::optional<double> Grower::BytesWith(uint64_t tenants) const {
  const std::optional<uint64_t> all = topology_.primary().local().DataBytes();
  if (!all) return std::nullopt;

  const double each = added_tenants_ > 0 ? Ratio(added_bytes_, added_tenants_)
                                         : std::min<double>(FootprintOfTenant().bytes,
                                                            Ratio(*all, spec_.schemas()));
  return std::max(
      0.0, static_cast<double>(*all) - each * static_cast<double>(spec_.schemas() - tenants));
}

}  // namespace mtbench
