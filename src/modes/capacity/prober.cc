#include "modes/capacity/prober.h"

#include <unistd.h>

#include "modes/cache/cache.h"

namespace mtbench {
namespace {

using Length = ProbeOrder::Length;

constexpr Metric kProbedTenants{"probed_tenants", kCount, kNeither, "tenants"};
constexpr Metric kMetGoal{"met_goal", kFlag, kHigher, "met the goal"};
constexpr Metric kSteady{"steady", kFlag, kHigher, "steady caches"};
constexpr Metric kJudgedP99{"judged_p99_us", kMicros, kLower, "p99 that counts"};

// In times a short probe's length.
constexpr int kLongRun = 12;
// A start clears a server's deferred work, such as the count of changes after which it renews a
// table's statistics. Until that has built up again, it bears more than it will later.
constexpr int kSettling = 18;
constexpr int kLongestSteadyRun = 60;

// No warm-up and no run takes more of a budget, so that a search has enough of them.
constexpr double kWarmUpShare = 1.0 / 30;
constexpr double kColdWarmUpShare = 1.0 / 15;
constexpr double kRunShare = 1.0 / 10;
constexpr double kSteadyRunShare = 1.0 / 4;

constexpr double kLightLoad = 0.2;  // Of the ceiling: hardly a queue forms.
constexpr std::chrono::minutes kLongestWarmUp(2);
// A migration of a small catalog is over before there are enough samples.
constexpr int kMostRunsForSamples = 10;
constexpr int kMostSlowerTries = 2;
constexpr int kMostDisturbedRuns = 12;  // In a whole search.
// A table's first use after a start costs more than a miss, and no counter tells the two apart.
constexpr uint64_t kTransactionsToWarmTable = 3;
// So many first uses for each transaction take too little of the server to move its limit.
constexpr double kHarmlessFill = 0.1;

// Once so many more of the lookups find nothing, the workload has used up rows.
constexpr double kDrained = 0.03;

// The machine is too busy once other work has had this share of the CPUs in all runs for so long.
constexpr double kTooBusyShare = 0.15;
constexpr std::chrono::seconds kTooBusyTime(45);

uint64_t SamplesFor(const ProbeOrder& order) {
  return order.length == Length::kShort ? kSamplesForP99 : 2 * kSamplesForP99;
}

Duration LeastTimeOf(const ProbeOrder& order, Duration short_time) {
  return order.length == Length::kShort ? short_time : kLongRun * short_time;
}

// Whether so many were too slow already that a p99 of the `planned` cannot meet the goal.
bool IsHopeless(const Histogram& so_far, double planned, const Goal& goal) {
  const double too_many = 0.011 * planned;  // Poisson arrivals may be a few more.
  const auto count = static_cast<double>(so_far.count());
  return count > too_many && so_far.Percentile(1 - too_many / count) > goal.p99;
}

// Of the CPU time that the process could have had. Under a quota, it runs out while CPUs are idle.
double ShareOfCpus(Duration used, const Measurement& measured, pid_t process) {
  const double quota = ControlGroup::Of(process).CpuQuota().value_or(0);
  return std::max(measured.machine.ShareOf(used),
                  Ratio(Seconds(used), quota * Seconds(measured.elapsed)));
}

std::optional<uint64_t> MemoryIfVisible(Server& server, uint64_t first_pool_pages) {
  if (!server.local().ResidentBytes()) return std::nullopt;
  return MemoryOf(server, first_pool_pages);
}

void ReadEvidence(const Result& row, const CacheCounters& counters, Server& server,
                  uint64_t first_pool_pages, Reading& reading) {
  const Measurement& measured = row.measurement;
  const MachineLoad& machine = measured.machine;
  reading.memory = MemoryIfVisible(server, first_pool_pages);
  reading.is_client_limited = row.figures.Has(metric::kClientLimited);
  if (const auto& pid = server.local().pid; pid && machine.server > Duration())
    reading.server_cpu = ShareOfCpus(machine.server, measured, *pid);
  reading.client_cpu = ShareOfCpus(measured.LocalCpu(), measured, getpid());
  const Duration in_service = measured.service_time.total();
  reading.busy_connections = Ratio(in_service, measured.elapsed);
  const Duration row_locks = std::chrono::milliseconds(counters.RiseOf("Innodb_row_lock_time"));
  reading.row_lock_share = Ratio(row_locks, in_service);
  reading.seen = Observation::Of(server, measured, counters, first_pool_pages);
  reading.caches = reading.seen->caches;
  reading.has_full_pool = CacheLimits(server.info()).PoolIsFull(reading.caches.free_pages);
}

void Finish(const Goal& goal, Sender& traffic, Result& row, Reading& reading) {
  traffic.Check(row);
  reading.outcome = traffic.Outcome();
  reading.outcome.SetIn(row.figures);
  reading.breakdown = traffic.BreakDown(row.measurement);
  reading.row = &row;
  reading.measured = row.measurement;
  reading.machine_busy = row.machine_busy();
  row.figures.Set(kProbedTenants, reading.tenants);
  row.figures.Set(kMetGoal, Passes(Judge(reading, goal)));
  if (reading.latency.count() > 0) row.figures.Set(kJudgedP99, Micros(reading.p99()));
}

}  // namespace

std::string Goal::InWords() const {
  return fmt::format(
      "a p99 within {} and up to {:g}% of errors, at {} transactions a second for each tenant{}",
      p99 > Duration() ? FormatDuration(p99) : "twice the log's", 100 * work.most_failed,
      tenant_rate > 0 ? FormatNumber(tenant_rate) : "the log's",
      memory ? fmt::format(", in {} of memory", FormatBytes(*memory)) : "");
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
  // Caches that are still filling will take more memory.
  if (goal.memory && !reading.is_warm) return kClearFail;
  // One stall can spoil a p99, or leave a small backlog. It takes more to spoil a p90.
  if (reading.Exceeds(goal.memory) || reading.latency.count() == 0 ||
      reading.backlog > 5 * kTolerableBacklog || reading.latency.Percentile(0.9) > goal.p99 ||
      reading.outcome.failed_share > 5 * goal.work.most_failed)
    return kClearFail;
  if (reading.backlog > kTolerableBacklog || reading.p99() > goal.p99 ||
      goal.work.FailsTooOften(reading.outcome))
    return kCloseFail;
  const bool is_sure = reading.latency.count() >= kSamplesForP99;
  return is_sure && reading.p99() < goal.p99 * kClearShare ? kClearPass : kClosePass;
}

std::string Verdict(const Reading& reading, const Goal& goal) {
  std::string_view words = reading.backlog > kTolerableBacklog ? "overloaded" : "too slow";
  if (!reading.is_warm) words = "caches still filling";
  if (goal.work.FailsTooOften(reading.outcome)) words = "too many errors";
  if (reading.Exceeds(goal.memory)) words = "too much memory";
  if (Passes(Judge(reading, goal))) words = "passed";
  return reading.purpose.empty() ? std::string(words)
                                 : fmt::format("{} ({})", words, reading.purpose);
}

double GuessLimit(const Reading& reading, const Goal& goal) {
  // Fewer tenants seldom mend these, so the search should come to its end in large steps.
  const bool is_slow_when_idle = reading.rate < 2 * kLightLoad * reading.ceiling &&
                                 reading.measured.service_time.Percentile(0.99) > goal.p99;
  if (is_slow_when_idle || goal.work.FailsTooOften(reading.outcome)) return 0;
  if (!reading.Exceeds(goal.memory)) return reading.ceiling / goal.tenant_rate;
  return static_cast<double>(reading.tenants) * Ratio(goal.memory.value(), reading.memory.value());
}

Pace PaceFor(double rate, double ceiling, Duration time, uint64_t samples) {
  const double wanted = 1.1 * static_cast<double>(samples);
  const double hurried = std::max(rate, std::min(wanted / Seconds(time), kLightLoad * ceiling));
  return {hurried, std::max(time, FromSeconds(wanted / hurried))};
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

Strings FindGrowth(const std::vector<DeferredWork>& each_second) {
  const std::span all(each_second);
  Strings growing;
  // A rise under `slight` would take hours to matter.
  const auto look_at = [&](uint64_t DeferredWork::*work, uint64_t slight, const char* name) {
    const auto peak = [&](std::span<const DeferredWork> part) {
      return std::ranges::max(part, {}, work).*work;
    };
    const uint64_t earlier = peak(all.first(all.size() / 2));
    if (peak(all) > earlier + std::max(earlier / 10, slight)) growing.emplace_back(name);
  };
  if (all.size() < 2) return growing;
  look_at(&DeferredWork::dirty_pages, 500, "the dirty pages");
  look_at(&DeferredWork::redo_bytes, 4 * kMiB, "the redo log");
  look_at(&DeferredWork::unpurged, 5000, "the backlog of purge");
  return growing;
}

Prober::Prober(Topology& topology, const Load& load, const Goal& goal, TimeBudget deadline)
    : topology_(topology),
      load_(load.ForSearch()),
      goal_(goal),
      deadline_(deadline),
      first_pool_pages_(CacheLimits(topology.primary().info()).pool_pages) {
  if (const Sandbox* sandbox = topology.primary().sandbox()) first_settings_ = sandbox->settings();
}

void Prober::Use(const Settings& changes, Labels labels) {
  labels_ = std::move(labels);
  if (std::exchange(changes_, changes) == changes) return;
  SandboxSettings settings = first_settings_.value();
  settings.options.Add(AsOptions(changes));
  Restart(settings);
}

Reading Prober::Take(const ProbeOrder& order) {
  std::optional<double> ceiling;
  Reading reading = RunUndisturbed(order, ceiling);
  for (int tries = 0; tries < kMostSlowerTries; ++tries) {
    if (!MayHaveFailedOfHurry(reading, goal_) || deadline_.is_over()) break;
    ceiling = reading.rate;
    reading = RunUndisturbed(order, ceiling);
  }
  for (int runs = 1; runs < kMostRunsForSamples && order.has_operations; ++runs) {
    if (reading.latency.count() >= SamplesFor(order) || deadline_.is_over() ||
        Judge(reading, goal_) == LimitSearch::Outcome::kClearFail ||
        goal_.work.IsUnlikeLife(reading.outcome))
      break;
    topology_.recorder().Note(
        fmt::format("Only {} of the {} transactions for a p99 so far; run {} of at most {}",
                    FormatCount(reading.latency.count()), FormatCount(SamplesFor(order)), runs + 1,
                    kMostRunsForSamples));
    reading.Add(RunUndisturbed(order, ceiling));
  }
  return reading;
}

Duration Prober::TimeToConfirm() const {
  Duration run = kLongRun * load_.pacing.time;
  if (budget_) run = std::min(run, FromSeconds(kRunShare * Seconds(*budget_)));
  return run + (was_long_ ? run / 4 : std::max(run, TimeToSettle()));
}

bool Prober::is_machine_too_busy() const {
  return busy_since_ && Clock::now() - *busy_since_ > kTooBusyTime;
}

// `ceiling` replaces that of the warm-up, if that has proved too high.
Reading Prober::RunUndisturbed(const ProbeOrder& order, std::optional<double> ceiling) {
  while (true) {
    const Clock::time_point began = Clock::now();
    Reading reading = Run(order, ceiling);
    if (reading.rate > 0) quietest_ = std::min(quietest_, reading.foreign_cpu());
    busy_since_ = reading.foreign_cpu() < kTooBusyShare
                      ? std::nullopt
                      : std::optional(busy_since_.value_or(began));
    const bool lacked_reserve = reading.uses_up_cpus() && !std::exchange(needs_reserve_, true);
    if (lacked_reserve && Passes(Judge(reading, goal_)) && !deadline_.is_over()) continue;
    const Duration gap = reading.measured.outages.longest_gap;
    const bool had_gap = gap > Duration() && !Passes(Judge(reading, goal_));
    if (!(had_gap || MayHaveFailedOfOtherWork(reading, goal_, quietest_)) ||
        disturbed_runs_ == kMostDisturbedRuns || is_machine_too_busy() || deadline_.is_over())
      return reading;
    ++disturbed_runs_;
    topology_.recorder().Note((had_gap
                                   ? fmt::format("The proxy had a gap of {}", FormatDuration(gap))
                                   : fmt::format("Other work took {} of the CPUs",
                                                 FormatPercent(reading.foreign_cpu()))) +
                              ", so that failure does not count");
  }
}

Reading Prober::Run(const ProbeOrder& order, std::optional<double> ceiling) {
  if (!topology_.primary().can_restart()) return Measure(topology_, order, ceiling);
  const SandboxSettings settings = topology_.primary().sandbox()->settings();
  if (order.has_operations && AnyLastingChange(topology_.setup().operations)) {
    warm_tenants_ = 0;
    Reading reading;
    topology_.RunOnCopy(settings, topology_.recorder(), nullptr,
                        [&](Topology& copy) { reading = Measure(copy, order, ceiling); });
    Restart(settings);
    return reading;
  }
  // A server keeps the memory that it took to make or refill the tables, or to serve more tenants.
  const bool is_long = order.length != Length::kShort;
  const bool is_first_long = !std::exchange(was_long_, is_long) && is_long;
  if (is_first_long) empty_when_full_.reset();
  const bool restarts = goal_.memory || is_first_long;
  if (restarts && !empty_when_full_) {
    Trial trial(topology_);
    load_.Refill(trial);
  }
  if (restarts) Restart(settings);
  return Measure(topology_, order, ceiling);
}

void Prober::Restart(const SandboxSettings& settings) {
  topology_.Restart(settings);
  warm_tenants_ = 0;
}

Duration Prober::ShareOfBudget(double share) const {
  if (!budget_) return Duration::max();
  return std::min(FromSeconds(share * Seconds(*budget_)), deadline_.left().value());
}

Duration Prober::TimeToSettle() const {
  return std::min(kSettling * load_.pacing.time, ShareOfBudget(kColdWarmUpShare));
}

WarmUpBounds Prober::BoundsOfWarmUp(const ProbeOrder& order) {
  const auto at_most = [&](double share) {
    return std::min<Duration>(kLongestWarmUp, ShareOfBudget(share));
  };
  WarmUpBounds bounds{load_.pacing.warmup, at_most(kWarmUpShare), goal_.memory};
  if (warm_tenants_ == 0 && order.length == Length::kLong)
    bounds.least = std::max(bounds.least, TimeToSettle());
  if (order.active > warm_tenants_) {
    bounds.least_operations =
        kTransactionsToWarmTable * topology_.setup().spec.FirstTableOf(order.active);
    bounds.most_for_those = at_most(kColdWarmUpShare);
    warm_tenants_ = order.active;
  }
  return bounds;
}

Labels Prober::LabelsOf(const ProbeOrder& order) const {
  Labels labels = labels_;
  Extend(labels, {{"step", std::to_string(runs_)}, {"active", std::to_string(order.active)}});
  return labels;
}

Reading Prober::Measure(Topology& topology, const ProbeOrder& order,
                        std::optional<double> ceiling) {
  ++runs_;
  Trial trial(topology);
  trial.GetReady();
  Load own = load_;
  auto& workload = std::get<Workload>(own.work);
  workload.active = order.active;
  // A refill goes through all tables, and would weigh on the run right after it.
  workload.refills = !empty_when_full_;
  const std::unique_ptr<Sender> traffic = own.Open(trial);

  Phase warming = traffic->Over(2 * runs_);
  // Only a probe that has too much memory ends with its warm-up, and needs the evidence of that.
  const auto counters = goal_.memory ? traffic->ObserveCaches(warming) : nullptr;
  const WarmUpResult warm_up = WarmUp(trial, warming, BoundsOfWarmUp(order));
  Reading reading{.tenants = order.tenants,
                  .purpose = order.purpose,
                  .reserve = needs_reserve_ ? kReserve : 0,
                  .ceiling = warm_up.per_second,
                  .is_long = order.length != Length::kShort,
                  .is_warm = warm_up.is_steady,
                  .memory = MemoryIfVisible(trial.server(), first_pool_pages_)};
  if (!reading.Exceeds(goal_.memory)) {
    Time(trial, *traffic, order,
         PaceFor(reading.DemandOf(goal_), ceiling.value_or(reading.ceiling),
                 LeastTimeOf(order, load_.pacing.time), SamplesFor(order)),
         reading);
    const double empty = reading.outcome.empty_share.value_or(0);
    if (workload.refills) empty_when_full_ = empty;
    if (empty > empty_when_full_.value() + kDrained) empty_when_full_.reset();
    return reading;
  }
  Result& row = topology.Record("warm-up", "transaction", warm_up.measured, LabelsOf(order));
  row.summarised = false;
  row.is_probe = true;
  row.figures.Set(kSteady, reading.is_warm);
  ReadEvidence(row, *counters, trial.server(), first_pool_pages_, reading);
  Finish(goal_, *traffic, row, reading);
  return reading;
}

void Prober::Time(Trial& trial, Sender& traffic, const ProbeOrder& order, Pace pace,
                  Reading& reading) {
  Connection& admin = trial.server().admin();
  const bool settles = order.length == Length::kToSteadyState;
  // One stall spoils the p99 of half a minute, and not that of ten. So a long run that has had one
  // goes on for as long again, to see which of the two it is.
  Duration wanted = order.length == Length::kShort ? pace.time : 2 * pace.time;
  if (settles) wanted = std::max(wanted, kLongestSteadyRun * load_.pacing.time);
  const Duration most =
      std::clamp(ShareOfBudget(settles ? kSteadyRunShare : kRunShare), load_.pacing.time, wanted);
  Pacing pacing = load_.pacing;
  pacing.rate = reading.rate = pace.rate;

  Phase phase = traffic.Over(2 * runs_ + 1);
  phase.name = order.name;
  phase.labels = LabelsOf(order);
  phase.lead.schedule = pacing.For(most, Random(trial.setup().arrival_seed, runs_).Next());
  phase.is_profiled = order.states != nullptr;
  phase.is_probe = true;
  if (!order.has_operations) phase.with_operations = Phase::WithOperations::kNot;
  phase.explain = [&](Result& result) {
    result.summarised = !result.profiles.empty();
    pacing.DescribeOpenLoop(result);
  };
  const auto counters = traffic.ObserveCaches(phase);
  std::shared_ptr<SessionStates> states;
  if (order.states != nullptr) {
    states = std::make_shared<SessionStates>(trial.server().endpoint(), trial.spec().prefix);
    phase.observers.push_back(states);
  }
  std::vector<DeferredWork> deferred;
  const auto note_deferred = [&] {
    if (const auto work = DeferredWork::Read(admin)) deferred.push_back(*work);
  };
  if (settles) phase.observers.push_back(Observe({.sample = note_deferred}));

  phase.lead.is_over = [&](const Snapshot& so_far) {
    if (so_far.latency.Percentile(0.99) > goal_.p99)
      return so_far.elapsed >= load_.pacing.time &&
             IsHopeless(so_far.latency, pace.rate * Seconds(most), goal_);
    return so_far.elapsed >= pace.time && FindGrowth(deferred).empty();
  };
  const NamedValues before = ReadGlobalStatus(admin);
  Result& row = trial.Measure(phase);

  const Measurement& measured = row.measurement;
  if (const std::optional<uint64_t> fill = CacheFill(before, ReadGlobalStatus(admin))) {
    reading.is_warm = reading.is_warm || Ratio(*fill, measured.operations) < kHarmlessFill;
    row.figures.Set(kSteady, reading.is_warm);
  }
  reading.latency = order.has_operations ? measured.accompanied.latency : measured.latency;
  reading.backlog = BacklogShare(measured);
  if (!deferred.empty()) reading.still_growing = FindGrowth(deferred);
  if (states) *order.states = states->Take();
  ReadEvidence(row, *counters, trial.server(), first_pool_pages_, reading);
  Finish(goal_, traffic, row, reading);
}

}  // namespace mtbench
