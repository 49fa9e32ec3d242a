#pragma once

#include "modes/tune/arena.h"

namespace mtbench {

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
