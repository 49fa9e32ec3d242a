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

std::string CreateSchemaSql(const CatalogSpec& spec);
// Of a tenant, the table at `place`.
std::string CreateTableSql(const CatalogSpec& spec, const ServerInfo& server, uint64_t place = 0);
// None if the catalog has no accounts. {value} is the schema's number.
std::vector<std::string> CreateAccountSql(const CatalogSpec& spec, const ServerInfo& server);
std::string DropTablespaceSql(const Dialect& dialect);
std::string DropObjectSql(const SchemaObject& object);

}  // namespace mtbench
