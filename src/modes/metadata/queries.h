#pragma once

#include <optional>
#include <string>
#include <vector>

#include "mtbench/base/files.h"
#include "mtbench/catalog/spec.h"

namespace mtbench {

struct MetadataQuery {
  std::string name;
  std::string sql;  // In the form that SqlTemplate reads.
  uint64_t least_rows = 0;
  uint64_t most_rows = UINT64_MAX;
  std::string question{};  // Queries with the same one are forms of the same lookup.
  bool is_users = false;   // If so, it runs with the looked-up table's schema as the current one.
};

// The table that the queries are about: the last of the first schema, which no schema is larger
// than.
uint64_t LookedUpTable(const CatalogSpec& spec);

// Makes one of the tables of --huge-schema, in the form that SqlTemplate reads.
std::string CreateHugeSchemaTableSql(const CatalogSpec& spec);

// "Huge" lookups are for that table, or for the last of a --huge-schema of so many. "Tiny" ones are
// for the lone table beside the manifest.
std::vector<MetadataQuery> BuiltInQueries(const CatalogSpec& spec,
                                          std::optional<uint64_t> huge_schema = {});

// The statements of a --query file. Throws UsageError unless each only reads.
std::vector<MetadataQuery> ReadUserQueries(const fs::path& file);

}  // namespace mtbench
