#pragma once

#include "capture/column_rules.h"
#include "mtbench/db/dialect.h"

namespace mtbench {

// Masks one sample's rows and logged statements. Each has a key of its own. It is first shown all
// statements, then the schema, and only then masks.
class TenantMask {
 public:
  // `named` are the numeric columns to mask, as COLUMN or TABLE.COLUMN.
  TenantMask(std::string schema, std::string new_name, const Dialect& dialect, Strings named)
      : schema_(std::move(schema)),
        new_name_(std::move(new_name)),
        dialect_(dialect),
        named_(std::move(named)) {}

  void StudyStatement(std::string_view sql);
  // `definitions` are those of all its objects.
  void StudySchema(const std::vector<TableFacts>& tables, const Strings& definitions);

  const std::string& new_name() const { return new_name_; }
  const ColumnRules& rules() const { return rules_; }

  std::string MaskCell(const ColumnRule& column, std::string_view value);
  // Gives a stand-in for one that cannot be masked, or that a twin would not replay.
  std::string MaskStatement(std::string_view sql);

 private:
  class Rewriter;

  void StudyDefinition(const Statement& statement);
  void NoteJoins(const Statement& statement);

  std::string schema_;
  std::string new_name_;
  Dialect dialect_;
  Strings named_;
  ValueMask values_;
  ColumnRules rules_;
  ColumnUses uses_;
  std::set<std::string> names_;  // All that the definitions have, in lower case.
};

// Whether `word` stands in `text` between what is no letter or digit, in any letter case.
bool HasWord(std::string_view text, std::string_view word);

// Without its comments. A CHECK and the last of some ranges let masked values pass.
std::string MaskDefinition(std::string_view sql);

}  // namespace mtbench
