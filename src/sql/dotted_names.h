#pragma once

#include <vector>

#include "mtbench/sql/statement.h"

namespace mtbench {

// A name such as a.b or a.b.c.
struct DottedName {
  size_t at;  // The place of its first part.
  // If not, it stands where a column can, and the statement has a table or an alias of that name.
  bool starts_with_schema;
};

// Throws UsageError if the parentheses do not match, or nest too deeply.
std::vector<DottedName> FindDottedNames(const Statement& statement);

}  // namespace mtbench
