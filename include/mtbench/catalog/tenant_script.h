#pragma once

#include <string>
#include <vector>

#include "mtbench/catalog/spec.h"
#include "mtbench/db/server_info.h"

namespace mtbench {

// One of the statements that are sent, in one session, for each schema or table.
struct TenantStatement {
  enum class Role {
    kPlain,
    kMakesSchema,  // What these three make may be there already, from a run that was killed.
    kMakesTable,
    kMakesOther,
    kSeeksRows,  // Only for such a tenant. If it finds one, the rows that follow it are there too.
    kAddsRows,
  };

  Role role = Role::kPlain;
  std::string sql;           // In the form that SqlTemplate reads. {value} is the tenant's number.
  bool needs_admin = false;  // Only mtbench's own statements may.
};

using TenantScript = std::vector<TenantStatement>;

// How a class is made. Its unit is a table if its template is a series, and otherwise a tenant.
struct BuildScripts {
  // `sample` is one of CatalogSpec::Samples.
  BuildScripts(const CatalogSpec& sample, const ServerInfo& server);

  TenantScript before;  // For each schema, outside the timing.
  TenantScript unit;
};

// Plain SQL that fills the catalog's draft schema as if it were the first of the catalog's. That
// has no general tablespace, so another stands in. The system's has the same limits.
std::vector<std::string> DraftContentsSql(const CatalogSpec& spec, const ServerInfo& server,
                                          const std::string& tablespace = "innodb_system");

// Leaves the session as the migration does.
TenantScript MigrationScript(const Migration& migration);

}  // namespace mtbench
