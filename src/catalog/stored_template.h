#pragma once

#include "mtbench/catalog/spec.h"

namespace mtbench {

// The JSON in which a manifest holds a class of tenants, a migration, and counts of rows. Throws
// Refusal for text that is not UTF-8.
std::string ToStored(const TenantClass& tenants);
std::string ToStored(const Migration& migration);
using CountsByTable = decltype(RowCounts::by_table);
std::string ToStored(const CountsByTable& counts);

// Nothing if it is damaged. Version 1 lacks the number of tables in a schema, which its manifest
// has. Throws Refusal for a later version.
std::optional<TenantClass> ReadStoredClass(std::string_view text, uint64_t tables_per_schema);
std::optional<Migration> ReadStoredMigration(std::string_view text);
std::optional<CountsByTable> ReadStoredCounts(std::string_view text);

}  // namespace mtbench
