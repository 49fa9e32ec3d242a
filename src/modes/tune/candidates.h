#pragma once

#include "mtbench/stats/pairs.h"
#include "mtbench/steps/traffic.h"

namespace mtbench {

// Here, Settings are changes to those that a server starts with.

// As a server takes them: NAME=VALUE.
std::vector<std::string> AsOptions(const Settings& settings);

// What a warm server showed under the load.
struct Showing {
  ServerInfo server;
  Measurement measured{};
  TrafficOutcome outcome{};
  // Resident, and what has been added to the pool and is not filled yet.
  uint64_t memory = 0;
  bool is_steady = true;
  CacheRates caches{};
  double redo_bytes_per_second = 0;
  double new_threads = 0;  // For each transaction.
  Result row{};            // Of its latest round, for the doubts.
};

// One round of a paired comparison.
struct Bout {
  std::array<Showing, 2> sides;
  RoundRatio ratio{};  // Of the rates.
};

// Where settings are tried. Each try begins with the same data and a new start.
class Arena {
 public:
  virtual ~Arena() = default;

  // With the starting settings.
  virtual Showing Look() = 0;
  // Nothing if `other` takes more than `memory`, which is found out before `base` is started if
  // the round's number is even.
  virtual std::optional<Bout> Play(const Settings& base, const Settings& other, size_t round,
                                   std::optional<uint64_t> memory) = 0;
  virtual Duration Spent() const = 0;
};

// What the load asks of a server, and what the machine allows.
struct Demand {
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

// A change that the evidence speaks for.
struct Candidate {
  std::string name{};
  std::string evidence{};
  std::vector<Settings> sizes{};  // From generous to cheap, for where memory is short.
};

// For a server that showed this. The most promising comes first. None
// weakens durability.
std::vector<Candidate> Propose(const Showing& showing, const Demand& demand);

// What it would propose, were it not for one `limit` of the demand.
std::vector<Settings> BeyondLimit(const Showing& showing, const Demand& demand,
                                  uint64_t Demand::*limit);

// What a server with these settings asks for as it starts.
uint64_t DescriptorsOf(const ServerInfo& server);

}  // namespace mtbench
