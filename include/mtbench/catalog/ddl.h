#pragma once

#include <string>
#include <string_view>

#include "mtbench/catalog/spec.h"

namespace mtbench {

// The statements that make and remove a catalog, in the form that SqlTemplate reads.

// The character set is fixed, so that a server's default does not change the size of a row.
inline constexpr std::string_view kCreateSchemaSql =
    "CREATE DATABASE {schema} CHARACTER SET utf8mb4";
inline constexpr std::string_view kCreateTablespaceSql =
    "CREATE TABLESPACE {schema} ADD DATAFILE '{schema}.ibd' ENGINE=InnoDB";
inline constexpr std::string_view kDropTableSql = "DROP TABLE {schema}.{table}";
inline constexpr std::string_view kDropSchemaSql = "DROP DATABASE {schema}";

std::string CreateTableSql(const CatalogSpec& spec, const Dialect& dialect);
std::string DropTablespaceSql(const Dialect& dialect);

}  // namespace mtbench
