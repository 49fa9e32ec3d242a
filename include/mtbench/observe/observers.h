#pragma once

#include <sys/types.h>

#include <condition_variable>
#include <mutex>
#include <thread>

#include "mtbench/db/client.h"
#include "mtbench/results/result.h"
#include "mtbench/server/server.h"

namespace mtbench {

// Watches one timed phase from outside the workers. Every call comes from the main thread.
// Slow preparation belongs in the constructor, and slow analysis in Report.
class Observer {
 public:
  virtual ~Observer() = default;

  // Just before the clock starts, and just after it stops.
  virtual void Start() {}
  virtual void Stop() {}

  // Once per interval of the series, to whose line it may add.
  virtual void Sample(const Snapshot& /*so_far*/, Figures& /*line*/) {}

  // If the phase fails, neither Stop nor Report is called: the server may be gone. The same holds
  // if a proxy has led any of the load to another server.
  virtual void Report(Result& /*result*/) {}
};

using Observers = std::vector<std::shared_ptr<Observer>>;

// For an observer without a state of its own.
struct Hooks {
  std::function<void()> start = [] {};
  std::function<void()> stop = [] {};
  std::function<void()> sample = [] {};
  std::function<void(Result&)> report = [](Result&) {};
};
std::shared_ptr<Observer> Observe(Hooks hooks);

// The status counters of the workers' sessions, summed. Those of the whole server stand in for
// sessions that are out of reach: that end during the phase, or belong to a proxy or another rank.
// If operations go on too, those would be counted as well, and so nothing is known.
// Borrows the connections, and must not be used while the workers are.
class SessionCounters {
 public:
  enum class Sessions { kAtHand, kOutOfReach, kAmongOperations };

  SessionCounters(Connection& admin, Clients& clients, Sessions sessions)
      : admin_(admin), clients_(clients), sessions_(sessions) {}

  bool is_server_wide() const { return sessions_ == Sessions::kOutOfReach; }
  // `pattern` is one for LIKE.
  NamedValues Read(std::string_view pattern) const;

 private:
  Connection& admin_;
  Clients& clients_;
  Sessions sessions_;
};

// What the server's caches did, per operation. Each is missing if the server has no such counter.
struct CacheRates {
  using Rate = std::optional<double>;

  // From the workers' own sessions.
  Rate hits;
  Rate misses;
  Rate overflows;
  Rate definition_loads;
  // Server-wide: no session counts these.
  Rate dictionary_reads;
  Rate page_reads;
  Rate page_writes;
  // At the end; no rates.
  std::optional<uint64_t> open_files;
  std::optional<uint64_t> free_pages;
};

namespace metric {
inline constexpr Metric kCacheMisses{"cache_misses_per_op", kNumber, kLower, "misses/op"};
inline constexpr Metric kPageReads{"page_reads_per_op", kNumber, kLower, "pages read/op"};
}  // namespace metric

// Reports CacheRates. Borrows the connections, and uses the workers' only while those rest.
class CacheCounters : public Observer {
 public:
  CacheCounters(Connection& admin, Clients& clients,
                SessionCounters::Sessions sessions = SessionCounters::Sessions::kAtHand)
      : admin_(admin), sessions_(admin, clients, sessions) {}

  void Start() override { before_ = Read(); }
  void Stop() override { after_ = Read(); }
  void Report(Result& result) override;

  CacheRates RatesOver(uint64_t operations) const;
  // Of any status counter of the whole server, as evidence for a cause. 0 if it has none of that
  // name, so this is no figure to show.
  uint64_t RiseOf(std::string_view counter) const {
    return after_.global.RiseSince(before_.global, counter).value_or(0);
  }

 private:
  struct Reading {
    NamedValues sessions;
    NamedValues global;
  };

  Reading Read();

  Connection& admin_;
  SessionCounters sessions_;
  Reading before_;
  Reading after_;
};

// Counts the rows that statements examine, as nearly as possible as a slow log does. Each sum is
// since some earlier moment, and is missing if the server cannot tell.
// Borrows `admin`.
class ExaminedRows {
 public:
  ExaminedRows(Connection& admin, const Dialect& dialect)
      : admin_(admin), has_counters_(dialect.counts_rows_read()) {}

  std::optional<uint64_t> OfServer();
  // It sends a statement on each.
  std::optional<uint64_t> OfSessions(const std::vector<Connection*>& sessions);

 private:
  Connection& admin_;
  bool has_counters_;
  std::string session_ids_;  // Of the last call,
  std::string threads_;      // and what performance_schema calls those.
};

// Reports them for each operation. Borrows as CacheCounters does.
std::shared_ptr<Observer> ObserveExaminedRows(Server& server, Clients& clients,
                                              SessionCounters::Sessions sessions);

namespace metric {
inline constexpr Metric kSyncs{"syncs_per_op", kNumber, kLower, "syncs/op"};
}  // namespace metric

// Reports the syncs by the server's status counters. That is a lower bound, because they miss some
// kinds of file; and they are server-wide. If syncs are suppressed, the counters still count the
// calls, and those are reported apart. Borrows the server.
std::shared_ptr<Observer> ObserveSyncCounters(Server& server);

// How often a session with a statement was seen in each kind of state.
struct StateCounts {
  // From a line of the process list.
  void Add(std::string_view state, std::string_view statement);
  // So many connections were waiting for an answer, on average. Those that the server did not show
  // were on their way, as in a network or a proxy.
  void AddUnseen(double busy_connections) {
    all = std::max(all, static_cast<uint64_t>(busy_connections * static_cast<double>(looks)));
  }
  double ShareOf(uint64_t seen) const { return Ratio(seen, all); }

  uint64_t looks = 0;
  uint64_t all = 0;
  uint64_t opening = 0;  // Or closing tables.
  uint64_t locked = 0;   // A wait for a row has no state of its own.
  uint64_t committing = 0;
};

// Looks at the process list many times a second, on a connection and a thread of its own. That
// needs no privilege, and works on any server. Only sessions in the catalog of `prefix` count.
class SessionStates : public Observer {
 public:
  SessionStates(const Endpoint& server, const std::string& prefix)
      : connection_(server), schemas_(prefix + "_") {}

  void Start() override;
  void Stop() override { sampler_ = {}; }

  StateCounts Take() {
    Stop();
    return counts_;
  }

 private:
  void Look();

  Connection connection_;
  std::string schemas_;  // How their names begin.
  StateCounts counts_;
  std::jthread sampler_;
};

namespace metric {
inline constexpr Metric kServerCpu{"server_cpu_us_per_op", kMicros, kLower, "server CPU/op"};
inline constexpr Metric kServerMemory{"server_rss_bytes", kBytes, kLower, "server memory"};
}  // namespace metric

// The kernel's accounts at one moment.
struct CpuReading {
  Clock::time_point moment;
  size_t cpus = 0;
  Duration not_in_processes{};  // On those CPUs: idle, waiting for I/O, or in an interrupt.
  std::map<pid_t, ProcessStat> processes{};
};

// Foreign is what remains after the server, `self` with its descendants, and the kernel's threads,
// which write for the server. Counting that way also finds work that is over by the end, or that
// belongs to another container or to the hypervisor.
MachineLoad LoadBetween(const CpuReading& before, const CpuReading& after, pid_t self,
                        pid_t server);

// Measures from its construction, on the CPUs that the workers and the server may use. Knows
// nothing if the server's process is not visible, since that might then pass for other work.
class CpuMeter {
 public:
  CpuMeter(const LocalServer& local, const CpuList& worker_cpus);

  MachineLoad LoadSoFar() const;

 private:
  std::optional<pid_t> server_;
  CpuList cpus_;
  CpuReading start_;
};

// Adds the figures for the load of the result's measurement, with `machine_busy` if it is due.
void ReportMachineLoad(Result& result, const LocalServer& local);

namespace metric {
inline constexpr Metric kPeakMemory{"server_peak_rss_bytes", kBytes, kLower,
                                    "server's peak memory"};
}  // namespace metric

// The most memory that a server had. That is exact if it is the most since the server's start, and
// otherwise from a look every 20 ms. Reports nothing if the process is not visible.
class PeakMemory : public Observer {
 public:
  explicit PeakMemory(LocalServer server) : server_(std::move(server)) {}

  void Start() override;
  void Stop() override;
  void Report(Result& result) override { ReportPeak(bytes(), result); }

  std::optional<double> bytes() const;
  static void ReportPeak(std::optional<double> bytes, Result& result);

 private:
  void Look();

  LocalServer server_;
  std::optional<uint64_t> record_before_;
  uint64_t most_ = 0;  // The sampler's, while that runs.
  std::jthread sampler_;
};

// What a server has done between its start and a phase.
struct EarlierWork {
  uint64_t tables_created = 0;
  uint64_t pool_bytes = 0;
};

// Why the growth of a server's resident memory over `tables` new tables would be another in the
// next run, and what would give a figure. Nothing if it repeats. Pure.
std::optional<Finding> DoubtMemoryGrowth(const EarlierWork& earlier, uint64_t tables,
                                         uint64_t growth);

// Reports `bytes_per_table` and `memory_bytes_per_table`: how much the data folder and the server's
// resident memory grew over a phase that creates tables, where they are visible, and the second
// only where it repeats. With `tables_per_tenant`, also `bytes_per_tenant` and
// `memory_bytes_per_tenant`.
std::shared_ptr<Observer> ObserveGrowthPerTable(
    Server& server, std::optional<double> tables_per_tenant = std::nullopt);

// Numbered beats, from 1, that are sent and later seen in order. A beat's lag is the time between.
class LagLedger {
 public:
  void Send(Clock::time_point now) { unseen_.push_back(now); }
  // All up to this one, as far as they have been sent.
  void See(uint64_t beat, Clock::time_point now);

  // For how long the oldest unseen beat has waited. Nothing if all were seen.
  std::optional<Duration> Wait(Clock::time_point now) const;
  // The longest lag since the last call, be it of a beat that is still waiting.
  Duration TakeLongest(Clock::time_point now);

  const std::vector<double>& lags_us() const { return lags_us_; }
  Clock::time_point last_arrival() const { return last_arrival_; }

 private:
  std::deque<Clock::time_point> unseen_;
  std::vector<double> lags_us_;
  Duration longest_{};
  Clock::time_point last_arrival_;
};

namespace metric {
inline constexpr Metric kLongestLag{"lag_max_us", kMicros, kLower, "longest lag",
                                    /*is_carried=*/true};
inline constexpr Metric kCatchUp{"catch_up_us", kMicros, kLower, "time to catch up",
                                 /*is_carried=*/true};
}  // namespace metric

// Reports a replica's lag during one phase. Borrows `replica`.
std::shared_ptr<Observer> ObserveLag(const Endpoint& source, Server& replica);
// Returns once it has applied all that its source has done. Throws Failure.
void AwaitReplica(const Endpoint& source, Server& replica);

}  // namespace mtbench
