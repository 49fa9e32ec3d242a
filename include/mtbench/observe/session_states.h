#pragma once

#include <string>
#include <thread>

#include "mtbench/db/connection.h"
#include "mtbench/observe/observer.h"

namespace mtbench {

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
