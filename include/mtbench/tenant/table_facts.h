#pragma once

#include "mtbench/tenant/rows.h"

namespace mtbench {

// A column's type, as information_schema has it.
struct ColumnType {
  enum class Family { kWhole, kFraction, kText, kDate, kTime, kOther };

  Family family() const;
  bool is_unsigned() const;
  // Whether a value survives being read as text and written again only in hexadecimal.
  bool is_binary() const;
  // What an index on a column of this type needs after its name. Nothing if it can have none.
  std::optional<std::string> IndexSuffix() const;

  // An expression that gives a column's value as a literal.
  std::string LiteralOf(const std::string& column) const;

  // With at most `distinct_length` characters to tell them apart, as in the prefix of a key.
  Values ValuesOf(uint64_t distinct_length = UINT64_MAX) const;

  std::string name;      // "int"
  std::string complete;  // "int(10) unsigned"
  uint64_t length = 0;   // In characters.
  uint64_t precision = 0;
  uint64_t scale = 0;
  uint64_t srid = 0;
};

// What the server says about one table.
struct TableFacts {
  struct Index {
    bool Has(std::string_view column) const {
      return Includes(columns, column, [](auto& each) { return each.first; });
    }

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
  Strings formulas;            // Of those that are generated.
  std::vector<Index> indexes;  // The primary key is the first.
  std::vector<ForeignKey> foreign_keys;
  uint64_t partitions = 1;
  std::string partition_condition;  // That a row must meet to have a partition, if any.
};

}  // namespace mtbench
