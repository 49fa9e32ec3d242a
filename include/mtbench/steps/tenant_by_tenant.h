#pragma once

#include <memory>
#include <string>

#include "mtbench/catalog/tenant_script.h"
#include "mtbench/results/conclusions.h"
#include "mtbench/tenant/tenant_session.h"
#include "mtbench/trial/trial.h"

namespace mtbench {

// Sends a script for one tenant after another. For one thread; copies share the statements.
class TenantScriptRunner {
 public:
  // `own` are the schemas that mtbench has made already. It writes to no other that it finds there.
  TenantScriptRunner(Trial& trial, const TenantScript& script, IndexSet own = {});

  // `client` has the tenant login, and is the same each time. Gives how many tables it made.
  // Allocates nothing, unless a part of the tenant was there. A transaction of the script that
  // meets a deadlock starts over.
  uint32_t Run(Client& client, uint64_t tenant);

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
    std::vector<Prepared> statements{};
  };

  struct Progress {
    size_t statements = 0;
    uint32_t tables = 0;
    bool was_begun = false;  // By an earlier run.
    bool has_rows = false;
  };

  void SendNext(uint64_t tenant, Progress& progress);
  void RequireOwn(uint64_t tenant);

  std::shared_ptr<const Shared> shared_;
  std::optional<TenantSession> session_;
  std::string buffer_;
};

// A phase that makes these tenants, or what they lack. Its operations are the tables that it
// makes, and its latency is that of a whole tenant.
Phase SignUps(Trial& trial, const IndexSet& tenants, const IndexSet& own_schemas,
              bool reconnect = false);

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
