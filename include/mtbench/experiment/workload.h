#pragma once

#include <optional>
#include <string>
#include <vector>

#include "mtbench/experiment/prospect.h"
#include "mtbench/steps/building.h"
#include "mtbench/steps/replica.h"
#include "mtbench/tenant/workload_script.h"

namespace mtbench {

enum class CatalogUse {
  kNone,
  kCreates,  // Making the tables is what it measures. They stay.
  kUses,     // Works on the tables, after making the missing ones.
  kDrops,    // Dropping the tables is what it measures.
  kBorrows,  // Makes a new catalog and drops it again.
};

// Roughly how long a workload's own work takes, without making or dropping its catalog.
struct Effort {
  Duration time{};       // Whatever the catalog's size.
  double per_table = 0;  // In CREATE TABLE statements.
  uint64_t creates = 0;  // The same, whatever the catalog's size.
  int starts = 0;        // Of a server.
};

// What a workload needs of a catalog and a server, and what it does to them.
struct Needs {
  bool wants_tables() const { return use == CatalogUse::kUses || use == CatalogUse::kDrops; }
  bool drops_tables() const { return use == CatalogUse::kDrops || use == CatalogUse::kBorrows; }

  bool changes_for_good() const { return lasting_change || migration; }
  bool brings_users_sql() const { return changes_for_good() || transactions || has_queries; }
  bool has_second_server() const { return copies_catalog || replica; }

  CatalogUse use = CatalogUse::kUses;
  std::vector<std::string> privileges{};  // On the schemas, beyond making and dropping them.
  std::optional<Shape> shape{};           // If it works on one shape only.
  uint64_t least_tables = 0;              // For a new catalog, if --tables is not given.
  uint64_t least_tenants = 0;
  bool sized_by_server = false;  // Whether DefaultTables goes by the server's settings.
  bool trusts_census = false;    // Whether it would notice a missing table that it needs.
  bool finds_size = false;       // Whether it grows the catalog itself, with --tables as its bound.
  bool takes_turns = false;      // Whether it measures one phase, which can be cut into slices.
  bool writes = false;           // Whether the tables differ afterwards.
  std::optional<std::string> lasting_change{};    // An ALTER TABLE's, which nothing undoes.
  std::shared_ptr<const UserScript> migration{};  // A change of that kind for each tenant.
  Connection::Batching batching = Connection::Batching::kOff;
  std::optional<size_t> connections{};  // If its workers are to have more than one for each thread.
  size_t spare_connections = 0;         // Beyond those of the workers.
  std::shared_ptr<const WorkloadScript> transactions{};  // The user's, if it runs any.
  bool has_queries = false;     // Of the user's, which it sends as they are.
  bool copies_catalog = false;  // Whether it starts a second server, which gets all the tables.
  std::optional<ReplicaRequest> replica{};
  Effort effort{};
  bool own_catalog_only = false;  // Whether it must leave alone a catalog that the run finds.
};

// What one case does, with its flags read and checked. A workload starts no threads, reads no
// clocks and prints nothing: it describes phases to a Trial.
class Workload {
 public:
  virtual ~Workload() = default;

  virtual Needs needs() const = 0;
  // The size of a new catalog if --tables is not given. `server` is null before there is one.
  virtual uint64_t DefaultTables(const ServerInfo* /*server*/) const { return kDefaultTables; }
  // What its rows' names say besides the tables, the layout and the threads.
  virtual Labels RowLabels(const CatalogSpec& /*spec*/) const { return {}; }
  // What its timed phases send, for --dry-run, in the form that SqlTemplate reads.
  virtual std::vector<std::string> SampleSql(const CatalogSpec& spec,
                                             const ServerInfo& server) const = 0;
  // What it looks for, in words, if it is a search.
  virtual std::string Aim() const { return ""; }
  // What it sends, in words, if its name does not say.
  virtual std::string Load(size_t /*threads*/) const { return ""; }
  // The flags without which one that its mode takes has no effect. Empty if it has one.
  virtual std::string_view Lacks(std::string_view /*flag*/) const { return ""; }
  // Throws Refusal if it cannot run there. Called before anything is changed.
  virtual void Check(const CatalogSpec& /*spec*/, const Prospect& /*prospect*/) const {}

  // The same for what only a server can tell, before the catalog is made or filled. Leaves nothing.
  virtual void TryOut(const CatalogSpec& /*spec*/, Catalog& /*catalog*/,
                      const Dialect& /*dialect*/) const {}
  // The part of that which needs no server. It comes after TryOut, which tells more at once.
  virtual void CheckOnPaper(const CatalogSpec& /*spec*/) const {}

  // If it wants tables, gets them ready before Run, outside the timing. May be called again, after
  // a restart or on a copy of the data.
  virtual void Furnish(Trial& trial) const { BuildCatalog(trial); }
  virtual void Run(Trial& trial) const = 0;
};

}  // namespace mtbench
