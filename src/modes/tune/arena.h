#pragma once

#include <map>

#include "modes/cache/limits.h"
#include "mtbench/observe/cache_counters.h"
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

}  // namespace mtbench
