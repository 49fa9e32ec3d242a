#pragma once

#include <string_view>

#include "mtbench/catalog/spec.h"
#include "mtbench/db/connection.h"
#include "mtbench/db/global_changes.h"

namespace mtbench {

// Makes sure that tables made or rebuilt from now on get the layout of `spec`.
void ChooseLayout(const CatalogSpec& spec, const Dialect& dialect, GlobalChanges& globals);

// Asks the server where a table really went. Servers may ignore a clause, or put another engine in.
// Throws Failure if the table does not have the engine and the layout of `spec`.
void CheckPlacement(Connection& connection, const Dialect& dialect, const CatalogSpec& spec,
                    std::string_view schema, std::string_view table);

enum class LayoutEvidence {
  kFromServer,
  kSettingOnly,  // The account may not ask, and innodb_file_per_table could have changed and back.
};

// The same for a whole catalog.
LayoutEvidence CheckPlacementOfAll(Connection& connection, const Dialect& dialect,
                                   const CatalogSpec& spec);

}  // namespace mtbench
