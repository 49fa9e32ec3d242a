#pragma once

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

  // If the phase fails, neither Stop nor Report is called: the server may be gone.
  virtual void Report(Result& /*result*/) {}
};

using Observers = std::vector<std::shared_ptr<Observer>>;

// The status counters of the workers' sessions, summed. A session takes its counters along when it
// ends, so for workers that reconnect, those of the whole server stand in. Borrows the connections,
// and must not be used while the workers are.
class SessionCounters {
 public:
  enum class Sessions { kLast, kComeAndGo };

  SessionCounters(Connection& admin, Clients& clients, Sessions sessions)
      : admin_(admin), clients_(clients), sessions_(sessions) {}

  bool is_server_wide() const { return sessions_ == Sessions::kComeAndGo; }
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
inline constexpr Metric kCacheMisses{"cache_misses_per_op", Unit::kNumber, Better::kLower,
                                     "misses/op"};
inline constexpr Metric kPageReads{"page_reads_per_op", Unit::kNumber, Better::kLower,
                                   "pages read/op"};
}  // namespace metric

// Reports CacheRates. Borrows the connections, and uses the workers' ones only while
// the workers do not.
class CacheCounters : public Observer {
 public:
  CacheCounters(Connection& admin, Clients& clients,
                SessionCounters::Sessions sessions = SessionCounters::Sessions::kLast)
      : admin_(admin), sessions_(admin, clients, sessions) {}

  void Start() override { before_ = Read(); }
  void Stop() override { after_ = Read(); }
  void Report(Result& result) override;

  CacheRates RatesOver(uint64_t operations) const;
  // Of any status counter of the whole server. 0 if it has none of that name.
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

namespace metric {
inline constexpr Metric kSyncs{"syncs_per_op", Unit::kNumber, Better::kLower, "syncs/op"};
}  // namespace metric

// Reports the syncs by the server's status counters. That is a lower bound, because they miss some
// kinds of file; and they are server-wide. If syncs are suppressed, the counters still count the
// calls, and those are reported apart. Borrows the node.
std::shared_ptr<Observer> ObserveSyncCounters(Node& node);

// How often a session with a statement was seen in each kind of state.
struct StateCounts {
  // From a line of the process list.
  void Add(std::string_view state, std::string_view statement);
  double ShareOf(uint64_t seen) const { return Ratio(seen, all); }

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

  const StateCounts& counts() const { return counts_; }  // Once it has stopped.

 private:
  void Look();

  Connection connection_;
  std::string schemas_;  // How their names begin.
  StateCounts counts_;
  std::jthread sampler_;
};

}  // namespace mtbench
