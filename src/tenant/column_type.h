#pragma once

#include <optional>
#include <string>

#include "mtbench/tenant/table_model.h"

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

}  // namespace mtbench
