#pragma once

#include "mtbench/tenant/schema_template.h"

namespace mtbench {

// By their places among a template's models.
struct ColumnId {
  auto operator<=>(const ColumnId&) const =
      default;  // NOLINT(modernize-use-nullptr): a false alarm

  size_t table = 0;
  size_t column = 0;
};

// A literal that a statement puts into a column, or looks for in one.
struct LoggedValue {
  std::string_view whole;  // As written, with its quotes. Points into the statement.
  std::string_view text;   // Within those.
  ColumnId column;
  std::optional<size_t> row{};  // If it is inserted.
};

// Which columns the literals of one statement belong to.
struct StatementValues {
  enum class Kind { kOther, kInsert, kUpsert, kDelete };  // An upsert bears a duplicate key.

  Kind kind = Kind::kOther;
  size_t table = 0;  // Unless the kind is kOther.
  std::vector<LoggedValue> values{};
  size_t rows = 0;                   // That it inserts. Zero if they come from a SELECT.
  std::vector<size_t> always_new{};  // The columns that get NULL, UUID() or the like.
  std::string_view verb{};
};

// Borrows the models.
class ValueFinder {
 public:
  explicit ValueFinder(const std::vector<TableModel>& models);

  StatementValues In(std::string_view sql) const;

 private:
  // The tables of a statement, by their names and by what may be their aliases.
  using Scope = std::vector<std::pair<std::string, size_t>>;

  std::optional<size_t> TableNamed(std::string_view name) const;
  std::optional<size_t> ColumnNamed(size_t table, std::string_view name) const;
  void FindInserted(const Statement& statement, StatementValues& found) const;
  void AddInserted(const Statement& statement, size_t at, std::string_view name,
                   StatementValues& found) const;
  Scope ScopeOf(const Statement& statement) const;
  std::optional<ColumnId> ColumnAt(const Statement& statement, size_t at, const Scope& scope) const;
  void FindCompared(const Statement& statement, StatementValues& found) const;

  const std::vector<TableModel>& models_;
  std::map<std::string, size_t> tables_;  // By their names in lower case.
};

}  // namespace mtbench
