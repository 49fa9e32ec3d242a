#pragma once

#include <memory>
#include <string>

#include "mtbench/catalog/tenant_script.h"
#include "mtbench/results/conclusions.h"
#include "mtbench/steps/table_by_table.h"
#include "mtbench/tenant/tenant_session.h"
#include "mtbench/trial/trial.h"

namespace mtbench {

// Sends scripts for one schema or table after another. For one thread; copies share the statements.
class ScriptRunner {
 public:
  // With a script for each class. `own` are the schemas that mtbench has made already. It writes to
  // no other that it finds there.
  ScriptRunner(const CatalogSpec& spec, const Node& node, const std::vector<TenantScript>& scripts,
               IndexSet own = {});

  // To be called once, on a worker's copy. `client` has the login for the catalog.
  void Use(Client& client) { session_.emplace(client, shared_->node.endpoint()); }
  // For this table and its schema. Gives how many tables it made. Allocates nothing, unless a part
  // was there. A transaction of the script that meets a deadlock starts over.
  uint32_t Run(uint64_t table);

 private:
  struct Prepared {
    TenantStatement::Role role;
    bool needs_admin;
    SqlTemplate sql;
  };
  struct Shared {
    const CatalogSpec& spec;
    const Node& node;
    IndexSet own;
    std::vector<std::vector<Prepared>> scripts{};
  };
  struct Progress {
    size_t statements = 0;
    uint32_t tables = 0;
    bool was_begun = false;  // By an earlier run.
    bool has_rows = false;
  };

  void Send(const Prepared& statement, uint64_t table, uint64_t schema, Progress& progress);
  Client& admin();

  std::shared_ptr<const Shared> shared_;
  std::optional<TenantSession> session_;
  std::string buffer_;
};

// A phase that does `serve` once for each of `tables`, which can also stand for their schemas.
template <typename Serve>
Phase RunScripts(Trial& trial, std::string title, const IndexSet& tables,
                 const ScriptRunner& runner, Serve serve) {
  const auto make_step = [=, queue = QueueOfTables(trial, tables)](Client& client,
                                                                   size_t /*worker*/) -> Step {
    ScriptRunner own = runner;
    own.Use(client);
    return [serve, queue, &client, own, cursor = WorkQueue::Cursor(*queue)]() mutable {
      const std::optional<uint64_t> table = cursor.Next();
      return table ? serve(own, client, *table) : kFinished;
    };
  };
  return {.title = std::move(title),
          .lead = {.unit = "schema", .operations = tables.size(), .make_step = make_step},
          .fills_disk = true};
}

// The first table of each schema that has any of `tables`.
IndexSet FirstOfTheirSchemas(const CatalogSpec& spec, const IndexSet& tables);

inline constexpr Metric kTenantRate{"tenants_per_second", Unit::kPerSecond, Better::kHigher,
                                    "tenants a second"};

// Says what a row whose operations are tables comes to in tenants, if the catalog has any.
void CountInTenants(const CatalogSpec& spec, Result& result);

// A row's headline: `in_tenants`, with {tenants} too, if the row has that rate.
void ConcludePace(const Row& row, const FindingKind& in_tables, const FindingKind& in_tenants,
                  Conclusions& conclusions);

}  // namespace mtbench
