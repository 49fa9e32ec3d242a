#pragma once

#include <memory>
#include <string>

#include "mtbench/catalog/tenant_script.h"
#include "mtbench/results/conclusions.h"
#include "mtbench/trial/trial.h"

namespace mtbench {

// Sends a script for one tenant after another. For one thread; copies share the statements.
class TenantScriptRunner {
 public:
  TenantScriptRunner(const CatalogSpec& spec, const TenantScript& script);

  // Gives how many tables it made. Allocates nothing, unless a part of the tenant was there. A
  // transaction of the script that meets a deadlock starts over.
  uint32_t Run(Client& client, uint64_t tenant);

 private:
  using Statements = std::vector<std::pair<TenantStatement::Role, SqlTemplate>>;

  struct Progress {
    size_t statements = 0;
    uint32_t tables = 0;
    bool was_begun = false;  // By an earlier run.
    bool has_rows = false;
  };

  void SendNext(Client& client, uint64_t tenant, Progress& progress);

  std::shared_ptr<const Statements> statements_;
  uint64_t tables_per_schema_;
  std::string buffer_;
};

// A phase that makes these tenants, or what they lack. Its operations are the tables that it
// makes, and its latency is that of a whole tenant.
Phase SignUps(Trial& trial, const IndexSet& tenants, bool reconnect = false);

// A phase that runs a migration in every tenant, each time in a new session.
Phase Migrations(Trial& trial, const Migration& migration);

inline constexpr Metric kTenantRate{"tenants_per_second", Unit::kPerSecond, Better::kHigher,
                                    "tenants a second"};

// Says what a row whose operations are tables comes to in tenants, if the catalog has any.
void CountInTenants(const CatalogSpec& spec, Result& result);

// A row's headline: `in_tenants`, with {tenants} too, if the row has that rate.
void ConcludePace(const Row& row, const FindingKind& in_tables, const FindingKind& in_tenants,
                  Conclusions& conclusions);

}  // namespace mtbench
