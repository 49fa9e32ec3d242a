#pragma once

#include "capture/value_mask.h"
#include "mtbench/sql/statement.h"
#include "mtbench/tenant/table_facts.h"

namespace mtbench {

// What masking does to one column, in its rows and wherever a statement has a value for it.
struct ColumnRule {
  enum class Kind {
    kText,  // Or bytes.
    kNumber,
    kMaskedNumber,
    kDate,
    kMember,  // Of an ENUM or a SET.
    kGeometry,
    kVector,  // An embedding gives its text away.
  };

  static Kind KindOf(const ColumnType& type);

  Matching MatchingFor(std::string_view value) const {
    return is_key || (holds_names && value.size() <= ValueMask::kLongestName)
               ? Matching::kAllWords
               : Matching::kSoughtWords;
  }

  std::string name;  // In lower case.
  Kind kind = Kind::kText;
  bool is_key = false;       // An index, a join or another column goes by it.
  bool holds_names = false;  // It is no TEXT or BLOB, and is not searched as those are.
  bool is_binary = false;
};

// Whether COLUMN or TABLE.COLUMN, as a user gives it, means this column.
bool NamesColumn(std::string_view given, std::string_view table, std::string_view column);

// What statements do with columns, by their names in lower case.
struct ColumnUses {
  std::set<std::string> joined;    // Or grouped by.
  std::set<std::string> searched;  // With LIKE '%...'.
};

// The rules for all columns of one schema.
class ColumnRules {
 public:
  // What a literal is put into, or compared with.
  struct Target {
    const ColumnRule* column = nullptr;  // Null if that is unknown.
    bool is_direct = false;              // And not through a function or a calculation.
  };

  ColumnRules() = default;
  // A number that is `named` takes those along that a foreign key ties to it.
  ColumnRules(const std::vector<TableFacts>& tables, const ColumnUses& uses, const Strings& named);

  // A view or a routine can pass a masked number on under any name. True if that is news.
  bool NoteIfItPassesOn(const Statement& definition);

  const std::vector<ColumnRule>& Of(std::string_view table) const {
    return tables_.at(std::string(table));
  }

  // One for each token.
  std::vector<Target> TargetsIn(const Statement& statement) const;
  // Whether a number of unknown meaning in it could be a value of a masked column.
  bool MayHoldMaskedNumbers(const Statement& statement) const;

 private:
  using Table = std::vector<ColumnRule>;
  // The tables of a statement, by their names and by what may be their aliases.
  using Scope = std::vector<std::pair<std::string, const Table*>>;

  void MaskDerivedNumbers(const TableFacts& table);
  bool NamesMaskedNumber(const Statement& statement) const;
  bool SpreadAlong(const TableFacts& table);
  const Table* Find(std::string_view name) const;
  Scope ScopeOf(const Statement& statement) const;
  static const ColumnRule* ColumnAt(const Statement& statement, size_t at, const Scope& scope);
  void FindInserted(const Statement& statement, std::vector<Target>& targets) const;

  std::map<std::string, Table> tables_;
  std::set<std::string> masked_numbers_;  // Their names, and those of what passes them on.
};

}  // namespace mtbench
