#pragma once

#include "mtbench/catalog/spec.h"
#include "mtbench/db/server_info.h"

namespace mtbench {

// What a case is about to do.
struct Intent {
  bool creates() const { return tables_to_create > 0; }

  CatalogSpec spec;
  bool new_catalog = false;
  uint64_t tables_to_create = 0;
  bool adds_triggers = false;
  bool drops = false;
  bool changes_tables = false;  // Their rows or their definitions.
  bool unlocked = false;        // The server gives no lock to keep another mtbench off the catalog.
  std::vector<std::string> privileges;  // On the catalog's schemas, beyond creating and dropping.
  std::optional<std::string> obstacle_to_users_sql;  // If it would run any.
  size_t connections = 0;
  bool may_set_globals = false;
  std::optional<DiskSpace> usable_disk;   // If the data folder is visible.
  std::optional<uint64_t> second_server;  // See Storage.
};

struct Problem {
  enum class Weight {
    kCaveat,    // Worth a warning.
    kRisk,      // Refused, unless --force is given.
    kObstacle,  // Refused.
  };

  Weight weight;
  std::string text;  // The cause, and how to mend it.
};

// What keeps a kind of server from making `spec`. This much is known without starting it.
std::vector<Problem> FindMismatches(const Dialect& dialect, const CatalogSpec& spec);

// Everything that stands in the way, in one pass. Changes nothing.
std::vector<Problem> FindProblems(Connection& connection, const ServerInfo& server,
                                  const Intent& intent);

// Throws a Refusal that lists all that is refused. Otherwise gives the texts to warn of.
std::vector<std::string> Judge(const std::vector<Problem>& problems, bool force);

}  // namespace mtbench
