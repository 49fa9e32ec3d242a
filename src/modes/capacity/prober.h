#pragma once

#include "modes/tune/candidates.h"
#include "mtbench/stats/limit_search.h"

namespace mtbench {

// What the tenants bring, and what they must get.
struct Goal {
  std::string InWords() const;

  Duration p99{};          // Zero while it is not known.
  double tenant_rate = 0;  // Transactions a second, on average. The same.
  std::optional<uint64_t> memory{};
  WorkGoal work{};
};

// Ten of them lie beyond the p99.
inline constexpr uint64_t kSamplesForP99 = 1000;
// A p99 below this share of another is lower by more than chance.
inline constexpr double kClearShare = 0.7;
// Of the CPUs, or the connections.
inline constexpr double kUsedUp = 0.7;
// Where the CPUs are used up, runs bring so much more load. A machine's speed wanders, and the
// answer must hold for longer than they last. With more, the limit could be a third above an
// answer, since the search also leaves a gap of a tenth.
inline constexpr double kReserve = 0.15;
// For each transaction. Fewer could not take a fifth of the CPUs.
inline constexpr double kCostlyMisses = 0.2;

// What a probe showed of a number of tenants.
struct Reading {
  Duration p99() const { return latency.Percentile(0.99); }
  bool Exceeds(std::optional<uint64_t> limit) const { return limit && memory > limit; }
  // Whether it misses the goal in a way that neither its pace nor other work can explain.
  bool FailsAtAnyPace(const Goal& goal) const {
    return Exceeds(goal.memory) || goal.work.FailsTooOften(outcome);
  }
  bool uses_up_cpus() const { return server_cpu && *server_cpu + client_cpu >= kUsedUp; }
  // The share that other work took.
  double foreign_cpu() const { return measured.machine.ShareOf(measured.machine.foreign); }
  // The rate that the tenants must be able to bring.
  double DemandOf(const Goal& goal) const { return goal.tenant_rate * load(); }
  // The same in tenants.
  double load() const { return static_cast<double>(tenants) * (1 + reserve); }
  // Pools a further run of the same probe.
  void Add(const Reading& later);

  uint64_t tenants = 0;
  std::string purpose{};  // In words, unless it is a plain probe.
  double reserve = 0;     // The share of load on top of the tenants' own.
  double rate = 0;        // As planned. Zero if the warm-up already took too much memory.
  double ceiling = 0;     // What the connections got done when they went as fast as they could.
  bool is_long = false;
  bool is_warm = true;               // Whether the caches had all but stopped filling.
  Histogram latency{};               // Of the transactions that count.
  double backlog = 0;                // See BacklogShare.
  std::optional<uint64_t> memory{};  // See MemoryOf.
  bool machine_busy = false;
  TrafficOutcome outcome{};
  // Of a run to a steady state: what was still growing at its end.
  std::optional<Strings> still_growing{};

  // Of its latest run.
  Measurement measured{};
  const Result* row = nullptr;

  // Evidence for a cause, and for its cure.
  bool is_client_limited = false;
  std::optional<double> server_cpu{};  // Shares of the CPU time that there is.
  double client_cpu = 0;
  double busy_connections = 0;  // On average.
  double row_lock_share = 0;    // Of the time in which they were.
  CacheRates caches{};
  bool has_full_pool = true;
  Breakdown breakdown{};
  std::optional<Observation> seen{};
};

LimitSearch::Outcome Judge(const Reading& reading, const Goal& goal);
// Such as "passed" or "too slow", with the probe's purpose.
std::string Verdict(const Reading& reading, const Goal& goal);

// Where the reading suggests that the limit lies, in tenants.
double GuessLimit(const Reading& reading, const Goal& goal);

// How fast and how long a probe runs.
struct Pace {
  double rate;
  Duration time;
};

// A probe lasts for `time`, and until it has its samples. A few quiet tenants would need minutes
// for those, so they are hurried, to no more than a small part of the `ceiling`.
Pace PaceFor(double rate, double ceiling, Duration time, uint64_t samples);

bool IsHurried(const Reading& reading, const Goal& goal);
// Whether it failed by a queue, which the tenants' own rate might not have formed.
bool MayHaveFailedOfHurry(const Reading& reading, const Goal& goal);
// Whether it failed while the machine was busier than in its `quietest` run, and not by far.
bool MayHaveFailedOfOtherWork(const Reading& reading, const Goal& goal, double quietest);

// Which kinds of deferred work stand clearly higher in the second half of a run than in the first.
// A server is in a steady state once there are none.
Strings FindGrowth(const std::vector<DeferredWork>& each_second);

// What a probe is to be.
struct ProbeOrder {
  enum class Length {
    kShort,
    kLong,           // The first of these in a row gets a new start.
    kToSteadyState,  // Long at least.
  };

  std::string name = "probe";  // Of its row's phase.
  std::string purpose{};
  uint64_t tenants = 0;
  uint64_t active = tenants;  // Those that get the load of all.
  Length length = Length::kShort;
  bool has_operations = false;
  StateCounts* states = nullptr;  // To be filled with what the sessions do. Then it is profiled.
};

// Puts the load of a number of tenants on the server, which must have them. Each run is a trial,
// and gets a row. No run goes on past the `deadline`. Borrows the topology and the goal.
class Prober {
 public:
  Prober(Topology& topology, const Load& load, const Goal& goal, TimeBudget deadline);

  // For the probes that follow: changes to the sandbox's first settings, and the labels of rows.
  void Use(const Settings& changes, Labels labels);
  Reading Take(const ProbeOrder& order);

  bool is_out_of_time() const { return deadline_.is_over(); }
  // The least that the next long run should have, with its warm-up and any new start.
  Duration TimeToConfirm() const;
  // Whether other work has taken so much of the CPUs, for so long, that a failure means nothing.
  bool is_machine_too_busy() const;

 private:
  Reading RunUndisturbed(const ProbeOrder& order, std::optional<double> ceiling);
  Reading Run(const ProbeOrder& order, std::optional<double> ceiling);
  void Restart(const SandboxSettings& settings);
  WarmUpBounds BoundsOfWarmUp(const ProbeOrder& order);
  Reading Measure(Topology& topology, const ProbeOrder& order, std::optional<double> ceiling);
  void Time(Trial& trial, Sender& traffic, const ProbeOrder& order, Pace pace, Reading& reading);
  Labels LabelsOf(const ProbeOrder& order) const;
  Duration ShareOfBudget(double share) const;
  Duration TimeToSettle() const;

  Topology& topology_;
  Load load_;
  const Goal& goal_;
  TimeBudget deadline_;
  std::optional<Duration> budget_ = deadline_.left();
  std::optional<SandboxSettings> first_settings_;
  uint64_t first_pool_pages_;
  Settings changes_;
  Labels labels_;
  uint64_t runs_ = 0;
  uint64_t warm_tenants_ = 0;  // Those that the server has served since its start.
  bool was_long_ = false;      // The latest run.
  double quietest_ = 1;        // The least share of the CPUs that other work took in a run.
  int disturbed_runs_ = 0;
  std::optional<double> empty_when_full_;  // The share of such lookups. Nothing if a refill is due.
  std::optional<Clock::time_point> busy_since_;
  bool needs_reserve_ = false;  // From the first run that used up the CPUs on.
};

}  // namespace mtbench
