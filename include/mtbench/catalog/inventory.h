#pragma once

#include <string_view>

#include "mtbench/base/index_set.h"
#include "mtbench/catalog/spec.h"
#include "mtbench/db/connection.h"

namespace mtbench {

// Which of a catalog's objects the server lists.
struct Inventory {
  IndexSet schemas;
  IndexSet tablespaces;  // By the number of their schema.
  IndexSet tables;
};

// Telling a table from a view means reading a file for each, on servers with .frm files.
enum class Listing { kNames, kNamesAndTypes };

// The schemas and tablespaces alone.
Inventory ListContainers(Connection& connection, const Dialect& dialect, const CatalogSpec& spec);

// Asks the server, schema by schema. Throws if the run is interrupted meanwhile.
Inventory TakeInventory(Connection& connection, const Dialect& dialect, const CatalogSpec& spec,
                        Listing listing);

// The schemas that are neither the catalog's nor the server's own.
uint64_t CountOtherSchemas(Connection& connection, const CatalogSpec& spec);

struct SchemaContent {
  IndexSet own_tables;
  std::vector<SchemaObject> others;  // Tables, views and sequences. With kNames, all seem tables.
};

SchemaContent ListSchema(Connection& connection, const CatalogSpec& spec, uint64_t schema,
                         Listing listing);

// False only if the server shows that a schema holds no routine and no event but those of `own`.
// Both go down with their schema, also where the account may not see them.
bool MayHoldPrograms(Connection& connection, std::string_view schema,
                     const std::vector<SchemaObject>& own = {});

}  // namespace mtbench
