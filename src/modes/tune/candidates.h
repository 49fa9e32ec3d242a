#pragma once

#include "mtbench/modes/shared_flags.h"

namespace mtbench {

// Which settings are worth a try, by what a server showed under a load. Here, Settings are changes
// to those that it starts with.

// As a server takes them: NAME=VALUE.
Strings AsOptions(const Settings& settings);
std::string OnOneLine(const Settings& settings);
// Where both have a setting, `change` wins.
Settings Merged(Settings base, const Settings& change);

// What a warm server showed under the load.
struct Observation {
  // The server's pool had `start_pool_pages` before any change.
  static Observation Of(Server& server, const Measurement& measured, const CacheCounters& counters,
                        uint64_t start_pool_pages);

  ServerInfo server;
  Measurement measured{};
  TrafficOutcome outcome{};
  uint64_t memory = 0;  // See MemoryOf.
  bool is_steady = true;
  CacheRates caches{};
  double redo_bytes_per_second = 0;
  double new_threads = 0;  // For each transaction.
  Result row{};            // Of its latest round, for the doubts.
};

// What is resident, and what has been added to the pool and is not filled yet. On the user's server
// it will be.
uint64_t MemoryOf(Server& server, uint64_t start_pool_pages);

// What the load asks of a server, and what the machine allows.
struct Demand {
  // Of so many tenants on a sandbox, without their data. The memory is all that the machine has for
  // each server of the topology.
  static Demand Of(const Topology& topology, const Load& load, uint64_t tenants);

  uint64_t tables = 0;
  uint64_t schemas = 0;
  uint64_t routines = 0;  // Of all tenants, if the load may call any.
  uint64_t data_bytes = 0;
  uint64_t connections = 0;
  uint64_t cpus = 0;
  uint64_t descriptors = 0;  // The most that a server can get.
  uint64_t memory = 0;       // The same.
  uint64_t redo_bytes = 0;   // As the server starts.
};

// Those that its server may use.
uint64_t CpusOf(const SandboxSettings& sandbox);

inline constexpr std::string_view kTableCache = "the table cache";
inline constexpr std::string_view kBufferPool = "the buffer pool";

// The name of the candidate with which no table need be opened twice.
inline constexpr std::string_view kAllOpenTables = "open tables";

// A change that the evidence speaks for.
struct Candidate {
  std::string name{};
  std::string evidence{};
  std::vector<Settings> sizes{};  // From generous to cheap, for where memory is short.
  std::string_view lifts{};       // The limit, in words.
};

// For a server that showed this. The most promising comes first. None weakens durability.
std::vector<Candidate> Propose(const Observation& seen, const Demand& demand);
// The same for one that has too much memory: smaller caches.
std::vector<Candidate> ProposeSavings(const Observation& seen, const Demand& demand);

// What it would propose, were it not for one `limit` of the demand.
std::vector<Settings> BeyondLimit(const Observation& seen, const Demand& demand,
                                  uint64_t Demand::*limit);

// What a server with these settings asks for as it starts.
uint64_t DescriptorsOf(const ServerInfo& server);

// A setting as the lines of an option file, with a remark where its name misleads.
std::string AsOptionLines(const Settings& settings);

// Of a row that says what changed settings gained.
inline constexpr Metric kGain{"gain", kNumber, kHigher, "gain"};
inline constexpr Metric kGainLow{"gain_low", kNumber, kHigher, "gain, at least"};
inline constexpr Metric kGainHigh{"gain_high", kNumber, kHigher, "gain, at most"};
inline constexpr Metric kGainUnknown{"gain_is_unknown", kFlag, kLower, "could not tell"};
inline constexpr Metric kSettingsChanged{"settings_changed", kCount, kNeither, "settings changed"};
inline constexpr Metric kChangesTried{"changes_tried", kCount, kNeither, "changes tried"};
inline constexpr Metric kStartRate{"start_per_second", kPerSecond, kHigher,
                                   "per second at the start"};
inline constexpr Metric kStartMemory{"start_rss_bytes", kBytes, kLower,
                                     "server memory at the start"};

inline const Flag kTuneBudgetFlag("tune-budget", takes::Time(),
                                  "How long to try settings, once the catalog is built");

}  // namespace mtbench
