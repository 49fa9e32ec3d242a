#pragma once

#include <string>
#include <string_view>
#include <vector>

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
// None if the catalog has no accounts. {value} is the schema's number.
std::vector<std::string> CreateAccountSql(const CatalogSpec& spec, const ServerInfo& server);
std::string DropTablespaceSql(const Dialect& dialect);
std::string DropObjectSql(const SchemaObject& object);

}  // namespace mtbench
