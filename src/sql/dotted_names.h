#pragma once

#include <vector>

#include "mtbench/sql/statement.h"

namespace mtbench {

// The places of the schemas in names such as a.b and a.b.c. One that stands where a column can is
// none, if the statement has a table or an alias of that name. Throws UsageError if the parentheses
// do not match, or nest too deeply.
std::vector<size_t> FindSchemaNames(const Statement& statement);

}  // namespace mtbench
