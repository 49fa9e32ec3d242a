#pragma once

#include "mtbench/catalog/spec.h"
#include "mtbench/db/global_changes.h"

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
Inventory TakeInventory(Connection& connection, const CatalogSpec& spec, Inventory inventory,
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

// What a schema holds, in a form that is the same on all servers and versions.
struct SchemaContents {
  // Reads every row, with its invisible columns and its history, but without the times at which
  // the server versioned it. Times are read in the session's zone. Throws if interrupted.
  static SchemaContents Read(Connection& connection, const std::string& schema);

  // In what way `copy` is unlike this, to follow the copy's name. Empty if it is not.
  std::string DifferenceOf(const SchemaContents& copy) const;

  uint64_t tables = 0;
  uint64_t other_objects = 0;
  uint64_t rows = 0;
  uint64_t history_rows = 0;  // Those that system versioning keeps after a change.
  // Sums of hashes: of the names of its objects, columns, indexes and foreign keys; of its rows.
  uint64_t names = 0;
  uint64_t values = 0;
  std::set<std::string> definers;  // Of its views and programs, as USER@HOST. Not compared.
};

}  // namespace mtbench
