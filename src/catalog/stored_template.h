#pragma once

#include "mtbench/catalog/spec.h"

namespace mtbench {

// The JSON in which a manifest holds a class of tenants, and a migration. Throws Refusal for text
// that is not UTF-8.
std::string ToStored(const TenantClass& tenants);
std::string ToStored(const Migration& migration);

// Nothing if it is damaged. Version 1 lacks the number of tables in a schema, which its manifest
// has. Throws Refusal for a later version.
std::optional<TenantClass> ReadStoredClass(std::string_view text, uint64_t tables_per_schema);
std::optional<Migration> ReadStoredMigration(std::string_view text);

}  // namespace mtbench
