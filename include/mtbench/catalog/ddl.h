#pragma once

#include "mtbench/catalog/spec.h"
#include "mtbench/db/server_info.h"

namespace mtbench {

// The statements that make and remove a catalog, in the form that SqlTemplate reads.

inline constexpr std::string_view kCreateTablespaceSql =
    "CREATE TABLESPACE {schema} ADD DATAFILE '{schema}.ibd' ENGINE=InnoDB";
inline constexpr std::string_view kDropTableSql = "DROP TABLE {schema}.{table}";
inline constexpr std::string_view kDropSchemaSql = "DROP DATABASE {schema}";
inline constexpr std::string_view kDropAccountSql = "DROP USER IF EXISTS {schema}@localhost";

// A schema is mtbench's only if its own CREATE DATABASE made it. That statement gives it a mark,
// which thus costs nothing and outlasts any crash: a comment, or where the server keeps none, a
// default collation that nobody uses. A user's schema needs its own collation, so it trades that
// mark for a record in the manifest, and back before it is dropped.
inline constexpr std::string_view kOwnComment = "made by mtbench";
inline constexpr std::string_view kOwnCollation = "utf8mb4_esperanto_ci";

std::string CreateMarkedSchemaSql(const SchemaTemplate& schema, const Dialect& dialect);
std::string MarkSchemaSql(const Dialect& dialect);
// These two give a schema the defaults that its tables expect, and no mark.
std::string CreateSchemaSql(const SchemaTemplate& schema);
std::string SetSchemaDefaultsSql(const SchemaTemplate& schema);

std::string CreateTableSql(const CatalogSpec& spec, const ServerInfo& server,
                           size_t definition = 0);
std::string DropTablespaceSql(const Dialect& dialect);
std::string DropObjectSql(const SchemaObject& object);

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

// What comes before and after a template's tables and rows, in a session.
std::string EnterTemplateSql(const SchemaTemplate& contents);
std::string LeaveTemplateSql(const SchemaTemplate& contents);

// Plain SQL that fills the catalog's scratch schema as if it were the first of the catalog's. That
// has no general tablespace, so another stands in. The system's has the same limits.
Strings ScratchContentsSql(const CatalogSpec& spec, const ServerInfo& server,
                           const std::string& tablespace = "innodb_system");

// Leaves the session as the migration does.
TenantScript MigrationScript(const Migration& migration);

}  // namespace mtbench
