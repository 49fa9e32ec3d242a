#pragma once

#include <optional>

#include "mtbench/observe/observer.h"
#include "mtbench/observe/session_counters.h"

namespace mtbench {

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

}  // namespace mtbench
