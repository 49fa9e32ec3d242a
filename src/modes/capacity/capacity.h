#pragma once

#include "mtbench/modes/shared_flags.h"
#include "mtbench/stats/limit_search.h"

namespace mtbench {

// What the tenants bring, and what they must get.
struct Goal {
  Duration p99{};
  double tenant_rate = 0;  // Transactions a second, on average. Zero while it is not known.
  std::optional<uint64_t> memory{};
  WorkGoal work{};
};

// Ten of them lie beyond the p99.
inline constexpr uint64_t kSamplesForP99 = 1000;
// A p99 below this share of another is lower by more than chance.
inline constexpr double kClearShare = 0.7;
// Of the CPUs, or the connections.
inline constexpr double kUsedUp = 0.7;
// A machine's speed wanders by this share within minutes. Where the CPUs are used up, an answer
// with less to spare would miss the goal as often as not.
inline constexpr double kReserve = 0.1;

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
  double DemandOf(const Goal& goal) const;
  // Pools a further run of the same probe.
  void Add(const Reading& later);

  uint64_t tenants = 0;
  std::string purpose{};  // In words, unless it is a plain probe.
  double reserve = 0;     // The share of load on top of the tenants' own.
  double rate = 0;        // As planned. Zero if the warm-up already failed.
  double ceiling = 0;     // What the connections got done when they went as fast as they could.
  bool is_steady = true;
  Histogram latency{};  // Of the transactions that count.
  double backlog = 0;   // See BacklogShare.
  std::optional<uint64_t> memory{};
  bool machine_busy = false;
  TrafficOutcome outcome{};

  // Of its latest run.
  Measurement measured{};
  const Result* row = nullptr;

  // Evidence for a cause.
  bool is_client_limited = false;
  std::optional<double> server_cpu{};  // Shares of the CPU time that there is.
  double client_cpu = 0;
  double busy_connections = 0;  // On average.
  double row_lock_share = 0;    // Of the time in which they were.
  CacheRates caches{};
};

LimitSearch::Outcome Judge(const Reading& reading, const Goal& goal);

// Where the reading suggests that the limit lies, in tenants.
double GuessLimit(const Reading& reading, const Goal& goal);

// How fast and how long a probe runs.
struct Pace {
  double rate;
  Duration time;
};

// A probe lasts for `time`, and until it has its samples. A few quiet tenants would need minutes
// for those, so they are hurried, to no more than a small part of the `ceiling`.
Pace PaceFor(double rate, double ceiling, Duration time, bool confirms);
uint64_t SamplesFor(bool confirms);

bool IsHurried(const Reading& reading, const Goal& goal);
// Whether it failed by a queue, which the tenants' own rate might not have formed.
bool MayHaveFailedOfHurry(const Reading& reading, const Goal& goal);
// Whether it failed while the machine was busier than in its `quietest` run, and not by far.
bool MayHaveFailedOfOtherWork(const Reading& reading, const Goal& goal, double quietest);

// Puts the load of a number of tenants on the server, which must have them. Each run is a trial,
// and gets a row. Borrows what it is given.
class Prober {
 public:
  // `labels` set its rows apart from those of another search in the same case.
  Prober(Topology& topology, const Load& load, const Goal& goal, Labels labels)
      : topology_(topology), load_(load.ForSearch()), goal_(goal), labels_(std::move(labels)) {}

  Reading Take(const LimitSearch::Probe& probe);

  // The next two have no operations beside them.

  // With a look at what the sessions do. No other probe is profiled.
  Reading Watch(uint64_t tenants, StateCounts& states);
  // The load of `tenants`, put on `few` of them.
  Reading Concentrate(uint64_t tenants, uint64_t few);

 private:
  struct Order {
    std::string name;
    std::string purpose;
    uint64_t tenants;
    uint64_t active = tenants;
    bool confirms = false;
    bool has_operations = false;
    StateCounts* states = nullptr;
    std::optional<double> ceiling{};  // If that of the warm-up has proved too high.
  };

  Reading RunUndisturbed(const Order& order);
  Reading Run(const Order& order);
  void Restart(const SandboxSettings& settings);
  WarmUpResult Warm(Trial& trial, Sender& traffic, const Order& order);
  Reading Measure(Topology& topology, const Order& order);

  Topology& topology_;
  Load load_;
  const Goal& goal_;
  Labels labels_;
  uint64_t runs_ = 0;
  uint64_t warm_tenants_ = 0;  // Those that the server has served since its start.
  double quietest_ = 1;        // The least share of the CPUs that other work took in a run.
  int disturbed_runs_ = 0;
  double reserve_ = 0;  // Kept from the first run that used up the CPUs.
};

// Gives a topology's catalog more tenants, as far as the user's bound and the disk allow.
class Grower {
 public:
  explicit Grower(Topology& topology) : topology_(topology), spec_(topology.setup().spec) {}

  // Those of the user's bound.
  std::optional<uint64_t> bound() const;
  // Within that bound, those that there are or that the disk has room for.
  uint64_t Most() const;
  // Those that there is time to make and to probe.
  uint64_t MostWithin(const TimeBudget& time) const;

  void GrowTo(uint64_t tenants);

  // Of the data folder: as it is, less what the tenants beyond so many took. That is estimated if
  // it made none.
  std::optional<double> BytesWith(uint64_t tenants) const;

 private:
  DiskSpace FootprintOfTenant() const;
  uint64_t MostOnDisk() const;

  Topology& topology_;
  const CatalogSpec& spec_;
  uint64_t added_tenants_ = 0;
  double added_bytes_ = 0;
  uint64_t timed_tenants_ = 0;
  Duration growing_{};  // What those took.
};

// What gave out first at a number of tenants.
struct Cause {
  std::string name;  // "CPU", "the buffer pool"
  Finding finding;
  // If so, the server itself may hold more.
  bool is_of_measuring = false;
};

// The further probes, of the same load, that tell causes apart.
struct Controls {
  std::function<Reading(StateCounts&)> watch_alone;
  std::function<Reading()> concentrate{};  // On `few` tenants. Empty if there are hardly more.
  uint64_t few = 0;
};

struct Circumstances {
  Goal goal;
  size_t connections = 0;
  std::string operations{};  // Empty if there are none.
  bool can_restart = true;   // Whether a probe's memory is its own.
};

Cause FindCause(const Reading& failed, const Circumstances& circumstances,
                const Controls& controls);

// How a search ended.
struct Answer {
  uint64_t tenants() const { return passed ? passed->tenants : 0; }
  // The probe whose figures the answer's row has.
  const Reading& shown() const { return passed ? *passed : failed.value(); }
  bool is_lower_bound() const {
    return !cause || cause->is_of_measuring || was_disturbed() || is_wide_open();
  }
  // The time ended with the limit somewhere in a bracket of over a quarter.
  bool is_wide_open() const {
    return is_unconfirmed && failed && 4 * failed->tenants > 5 * tenants();
  }
  bool was_disturbed() const {
    return failed && failed->machine_busy && !failed->FailsAtAnyPace(goal);
  }

  Goal goal;
  std::vector<Reading> probes{};    // In their order, with those that found the cause.
  std::optional<Reading> passed{};  // The confirmation of the most that did.
  std::optional<Reading> failed{};  // The latest failure of the least that did.
  std::optional<Cause> cause{};     // Of that.
  bool is_at_bound = false;         // If none failed: at the user's, or else at the disk's,
  bool is_out_of_time = false;      // or where the time ended.
  bool is_unconfirmed = false;
  std::optional<double> data_bytes{};
};

std::string DescribeGoal(const Goal& goal);
// One probe in words, for the progress display.
std::string DescribeProbe(const Reading& reading, const Goal& goal);

void ReportAnswer(const Answer& answer, Result& row);
std::optional<Action> AdviseOnCapacity(const Answer& answer, bool is_tuned);
// What tuned settings did to it.
Finding CompareAnswers(const Answer& before, const Answer& after);
void ConcludeCapacity(const Row& row, Conclusions& conclusions);

}  // namespace mtbench
