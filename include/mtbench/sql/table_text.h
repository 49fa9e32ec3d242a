#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "mtbench/sql/statement.h"

namespace mtbench {

// The parts of a CREATE TABLE that has no comments. The SQL is in the form that SqlTemplate reads.
struct TableText {
  // Without its tablespace. A statement without a list of columns gives empty parts.
  static TableText Of(std::string_view sql);

  // For many copies in one schema, of what SHOW CREATE TABLE gives: also without its counter's
  // start, the names of its constraints, and its foreign keys to other tables. Adds those to
  // `lost_parents`.
  static TableText ForCopies(std::string_view sql, std::vector<std::string>& lost_parents);

  std::string columns;  // From the opening parenthesis to the closing one.
  std::string engine;
  std::string options;  // All else that follows.
};

// The places of the values of a table's option, such as ENGINE, wherever the statement has one.
std::vector<size_t> FindTableOptions(const Statement& statement, std::string_view option);

// Whether an engine is known to keep a table's rows in that table's own files.
bool IsSelfContainedEngine(std::string_view engine);

// The conditions of a CREATE TABLE's CHECK constraints and periods.
std::vector<std::string> CheckConditionsOf(std::string_view sql);

// Whether two lists of columns are the same word for word, constraints aside.
bool HaveSameColumns(std::string_view one, std::string_view other);

}  // namespace mtbench
