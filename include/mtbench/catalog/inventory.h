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
  // Of the schemas: those that bear mtbench's mark, and those of them whose collation that is.
  IndexSet marked;
  IndexSet marked_by_collation;
  // Schemas that have one of its names, and that mtbench did not make. They are in no other set.
  IndexSet foreign;
};

// Telling a table from a view means reading a file for each, on servers with .frm files.
enum class Listing { kNames, kNamesAndTypes };

// The schemas and tablespaces that have the catalog's names, whoever made them.
Inventory ListContainers(Connection& connection, const Dialect& dialect, const CatalogSpec& spec);

// Without a data dictionary, DROP DATABASE removes the mark before the tables, and can fail or
// crash between the two. Routines go last. So there a schema gets this one before it is dropped.
inline constexpr std::string_view kLastMark = "mtbench_mark";
IndexSet ListSchemasWithLastMark(Connection& connection, const CatalogSpec& spec);

// Takes out of such a listing what is foreign: it is neither marked nor `recorded` as mtbench's.
Inventory SetForeignApart(const Inventory& containers, const IndexSet& recorded);

// For a foreign schema that has appeared while the catalog was being made.
Failure NameWasTaken(const std::string& schema);

// Adds their tables, schema by schema. Throws if the run is interrupted meanwhile.
Inventory TakeInventory(Connection& connection, const CatalogSpec& spec, Inventory containers,
                        Listing listing);

// The schemas that are neither the catalog's nor the server's own.
uint64_t CountOtherSchemas(Connection& connection, const CatalogSpec& spec);

struct SchemaContent {
  IndexSet own_tables;
  std::vector<SchemaObject> others;  // Tables, views and sequences. With kNames, all seem tables.
};

SchemaContent ListSchema(Connection& connection, const CatalogSpec& spec, uint64_t schema,
                         Listing listing);

// False only if the server shows that a schema holds no routine and no event but those of `own` and
// the last mark. Both go down with their schema, also where the account may not see them.
bool MayHoldPrograms(Connection& connection, std::string_view schema,
                     const std::vector<SchemaObject>& own = {});

}  // namespace mtbench
