#pragma once

#include <string>
#include <vector>

#include "mtbench/db/connection.h"
#include "tenant/column_type.h"

namespace mtbench {

// What the server says about one table.
struct TableFacts {
  struct Index {
    std::string name;
    bool is_unique = false;
    bool is_full_text = false;
    // With the length of the prefix, if it has one. An expression has no name.
    std::vector<std::pair<std::string, uint64_t>> columns{};
  };

  TableFacts(Connection& connection, const std::string& schema, const std::string& table);

  size_t PlaceOf(std::string_view column) const;  // columns.size() if there is none.

  std::string name;
  std::string definition;  // From SHOW CREATE TABLE.
  // One of each for every column. They have no values yet.
  std::vector<Column> columns;
  std::vector<ColumnType> types;
  std::vector<std::string> formulas;  // Of those that are generated.
  std::vector<Index> indexes;         // The primary key is the first.
  std::vector<ForeignKey> foreign_keys;
  uint64_t partitions = 1;
  std::string partition_condition;  // That a row must meet to have a partition, if any.
};

// The model that follows from them. Only reads.
TableModel ModelOf(Connection& connection, const TableFacts& facts);

}  // namespace mtbench
