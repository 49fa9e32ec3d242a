#pragma once

#include "mtbench/catalog/catalog.h"

namespace mtbench {

// Tries tables and users' scripts out in a catalog's scratch schema, and leaves nothing of that.

using ScratchWork = std::function<void(const Workbench&)>;

// Lends `work` the empty schema. `data_folder` is the server's.
void InScratchSchema(Catalog& catalog, Login login, const ScratchWork& work,
                     const std::optional<fs::path>& data_folder = {});
// The same, filled like the first schema of `spec` after the catalog's earlier migrations.
void InScratchTenant(Catalog& catalog, const CatalogSpec& spec, const ScratchWork& work);

// These throw Refusal. With `times`, a change must work so often in a row.
void RehearseCreation(Catalog& catalog, const CatalogSpec& spec);
Migration RehearseMigration(Catalog& catalog, const CatalogSpec& spec, const UserScript& script,
                            int times = 1);
// Of `ALTER TABLE ... change`.
void RehearseAlter(Catalog& catalog, const CatalogSpec& spec, std::string_view change, int times);

}  // namespace mtbench
