#pragma once

#include "mtbench/catalog/spec.h"
#include "mtbench/db/server_info.h"

namespace mtbench {

// What decides how much disk a table takes, apart from the catalog itself.
struct Storage {
  static Storage Of(const ServerInfo& server) {
    return {server.dialect, server.page_size(), server.settings.IsOn("log_bin")};
  }

  Dialect dialect;
  uint64_t page_size = 16384;
  bool binary_log = false;
  // If a second server on the same disk gets a copy of the tables: what that takes without them.
  std::optional<uint64_t> second_server{};
};

// What `tables` more tables of `spec` would take, with their share of the dictionary, the undo log
// and the binary log. Errs on the high side.
DiskSpace EstimateFootprint(const CatalogSpec& spec, uint64_t tables, const Storage& storage);

// Only a new catalog can change its layout, only a new sandbox its page size.
struct Freedom {
  bool layout = false;
  bool page_size = false;
};

// Says why `tables` more tables do not fit in `usable`, and names the flags with which they would.
// Nothing if they fit.
std::optional<std::string> ExplainLackOfSpace(const CatalogSpec& spec, uint64_t tables,
                                              const Storage& storage, const DiskSpace& usable,
                                              Freedom freedom);

inline constexpr Layout kDensestLayout = Layout::kSystem;
inline constexpr uint64_t kDensestPageSize = 4096;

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
  Strings privileges;           // On the catalog's schemas, beyond creating and dropping.
  std::optional<std::string> obstacle_to_users_sql;  // If it would run any.
  bool has_proxy = false;                            // If so, the load keeps the server's defaults.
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
Strings Judge(const std::vector<Problem>& problems, bool force);

}  // namespace mtbench
