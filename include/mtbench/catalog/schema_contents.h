#pragma once

#include <set>
#include <string>

#include "mtbench/db/connection.h"

namespace mtbench {

// What a schema holds, in a form that is the same on all servers and versions.
struct SchemaContents {
  // Reads every row, with its invisible columns and its history, but without the times at which
  // the server versioned it. Times are read in the session's zone. Throws if the run is
  // interrupted.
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
