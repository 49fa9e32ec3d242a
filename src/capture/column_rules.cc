#include "capture/column_rules.h"

#include "mtbench/sql/script_source.h"

namespace mtbench {
namespace {

using RuleKind = ColumnRule::Kind;

bool IsInKey(const TableFacts& table, const std::string& column) {
  const auto has_it = [&](const TableFacts::Index& index) {
    return !index.is_full_text && index.Has(column);
  };
  const auto uses_it = [&](const std::string& formula) {
    return Contains(formula, QuoteName(column));
  };
  // An index on an expression does not tell its columns.
  const auto is_on_expression = [](const TableFacts::Index& index) {
    return index.is_unique && index.Has("");
  };
  return std::ranges::any_of(table.indexes, has_it) ||
         std::ranges::any_of(table.formulas, uses_it) ||
         std::ranges::any_of(table.indexes, is_on_expression);
}

// Follows an expression, to tell which column the literals in it go with.
class Comparisons {
 public:
  ColumnRules::Target target() const { return levels_.back().target; }

  // `column` is the one that the token names, if any.
  void Pass(const Statement& statement, size_t at, const ColumnRule* column) {
    const SqlToken& token = statement[at];
    Level& level = levels_.back();
    if (column != nullptr) {
      level.target = {column, true};
      level.only = level.columns++ == 0 ? column : nullptr;
    } else if (token.Is("(")) {
      const bool is_list = statement[at - 1].Is("IN");
      levels_.push_back({{level.target.column, level.target.is_direct && is_list}, is_list});
    } else if (token.Is(")") && levels_.size() > 1) {
      const Level inner = level;
      levels_.pop_back();
      if (inner.columns > 0) levels_.back().target = {inner.only, false};
    } else if (token.Is("AND") && std::exchange(level.is_between, false)) {
      return;
    } else if (EndsComparison(statement, at, level)) {
      level.target = {};
    } else if (token.IsAny({"+", "*", "/", "%", "&", "|"})) {
      level.target.is_direct = false;
    }
    if (token.Is("BETWEEN")) levels_.back().is_between = true;
  }

 private:
  struct Level {
    ColumnRules::Target target{};
    bool is_list = false;
    bool is_between = false;
    size_t columns = 0;
    const ColumnRule* only = nullptr;  // If it has just one.
  };

  static bool EndsComparison(const Statement& statement, size_t at, const Level& level) {
    const SqlToken& token = statement[at];
    if (token.Is(",")) return !level.is_list;
    if (!token.IsName() || token.IsNumber() || token.text.starts_with("0x")) return false;
    const SqlToken& next = statement[at + 1];
    const bool is_prefix = next.kind == SqlToken::Kind::kString && !next.after_space;
    return token.IsAny({"AND", "OR", "WHERE", "ON", "SELECT", "THEN", "ELSE", "VALUES"}) ||
           !(is_prefix || next.Is("(") || token.text.starts_with('_') ||
             token.IsAny(
                 {"NOT", "IN", "LIKE", "BETWEEN", "BINARY", "DATE", "TIME", "TIMESTAMP", "NULL"}));
  }

  std::vector<Level> levels_{1};
};

}  // namespace

ColumnRule::Kind ColumnRule::KindOf(const ColumnType& type) {
  using Family = ColumnType::Family;
  if (IsOneOf(type.name, {"enum", "set"})) return Kind::kMember;
  if (type.name == "vector") return Kind::kVector;
  if (type.family() == Family::kWhole || type.family() == Family::kFraction) return Kind::kNumber;
  if (type.family() == Family::kDate || type.family() == Family::kTime) return Kind::kDate;
  return type.family() == Family::kOther && type.is_binary() ? Kind::kGeometry : Kind::kText;
}

bool NamesColumn(std::string_view given, std::string_view table, std::string_view column) {
  return EqualsIgnoreCase(given, column) ||
         EqualsIgnoreCase(given, fmt::format("{}.{}", table, column));
}

ColumnRules::ColumnRules(const std::vector<TableFacts>& tables, const ColumnUses& uses,
                         const Strings& named) {
  for (const TableFacts& table : tables) {
    Table& rules = tables_[table.name];
    for (size_t place = 0; place < table.columns.size(); ++place) {
      const std::string& name = table.columns[place].name;
      const ColumnType& type = table.types[place];
      ColumnRule& rule = rules.emplace_back(
          ColumnRule{ToLower(name), ColumnRule::KindOf(type),
                     uses.joined.contains(ToLower(name)) || IsInKey(table, name),
                     (type.name.ends_with("char") || type.name.ends_with("binary")) &&
                         !uses.searched.contains(ToLower(name)),
                     type.is_binary()});
      const auto names_it = [&](auto& given) { return NamesColumn(given, table.name, name); };
      if (rule.kind == RuleKind::kNumber && std::ranges::any_of(named, names_it))
        rule.kind = RuleKind::kMaskedNumber;
    }
  }
  while (std::ranges::any_of(tables, std::bind_front(&ColumnRules::SpreadAlong, this))) {
  }
  for (const auto& [name, rules] : tables_) {
    for (const ColumnRule& rule : rules) {
      if (rule.kind == RuleKind::kMaskedNumber) masked_numbers_.insert(rule.name);
    }
  }
  for (const TableFacts& table : tables) MaskDerivedNumbers(table);
}

// A generated column that takes a number out of JSON, or out of a masked one.
void ColumnRules::MaskDerivedNumbers(const TableFacts& table) {
  for (size_t place = 0; place < table.columns.size(); ++place) {
    const std::string formula = ToLower(table.formulas[place]);
    const auto is_in_formula = [&](const std::string& name) {
      return Contains(formula, QuoteName(name));
    };
    ColumnRule& rule = tables_.at(table.name)[place];
    if (rule.kind == RuleKind::kNumber &&
        (Contains(formula, "json_extract") || Contains(formula, "json_value") ||
         std::ranges::any_of(masked_numbers_, is_in_formula)))
      rule.kind = RuleKind::kMaskedNumber;
  }
}

bool ColumnRules::NamesMaskedNumber(const Statement& statement) const {
  for (size_t at = 0; at < statement.size(); ++at) {
    if (masked_numbers_.contains(ToLower(statement[at].Unquoted()))) return true;
  }
  return false;
}

bool ColumnRules::NoteIfItPassesOn(const Statement& definition) {
  const std::optional<Subject> subject = Subject::Of(definition);
  return subject && subject->object.kind != ObjectKind::kTable && NamesMaskedNumber(definition) &&
         masked_numbers_.insert(ToLower(subject->object.name)).second;
}

// Whether one of the table's foreign keys had a masked number at one end only.
bool ColumnRules::SpreadAlong(const TableFacts& table) {
  for (const ForeignKey& key : table.foreign_keys) {
    const auto parent = tables_.find(key.parent);
    for (size_t i = 0; parent != tables_.end() && i < key.columns.size(); ++i) {
      ColumnRule& own = tables_.at(table.name).at(key.columns[i]);
      ColumnRule* other =
          FirstWith(parent->second, &ColumnRule::name, ToLower(key.parent_columns[i]));
      if (other == nullptr ||
          (own.kind == RuleKind::kMaskedNumber) == (other->kind == RuleKind::kMaskedNumber))
        continue;
      own.kind = other->kind = RuleKind::kMaskedNumber;
      return true;
    }
  }
  return false;
}

const ColumnRules::Table* ColumnRules::Find(std::string_view name) const {
  auto found = tables_.find(std::string(name));
  if (found == tables_.end()) found = tables_.find(ToLower(name));
  return found == tables_.end() ? nullptr : &found->second;
}

ColumnRules::Scope ColumnRules::ScopeOf(const Statement& statement) const {
  Scope scope;
  for (size_t at = 0; at < statement.size(); ++at) {
    if (!statement[at].IsName() || statement[at + 1].Is(".")) continue;
    if (const Table* table = Find(statement[at].Unquoted())) {
      const size_t alias = at + (statement[at + 1].Is("AS") ? 2 : 1);
      Extend(scope, {{statement[at].Unquoted(), table}, {statement[alias].Unquoted(), table}});
    }
  }
  return scope;
}

// Null also if it could be either of two that are treated differently.
const ColumnRule* ColumnRules::ColumnAt(const Statement& statement, size_t at, const Scope& scope) {
  if (!statement[at].IsName() || statement[at + 1].IsAny({".", "("}) || statement[at - 1].Is("@"))
    return nullptr;
  const std::string name = ToLower(statement[at].Unquoted());
  const ColumnRule* found = nullptr;
  for (const auto& [alias, table] : scope) {
    if (statement[at - 1].Is(".") && alias != statement[at - 2].Unquoted()) continue;
    const ColumnRule* column = FirstWith(*table, &ColumnRule::name, name);
    if (column != nullptr && found != nullptr && column->kind != found->kind) return nullptr;
    if (column != nullptr) found = column;
  }
  return found;
}

std::vector<ColumnRules::Target> ColumnRules::TargetsIn(const Statement& statement) const {
  const Scope scope = ScopeOf(statement);
  std::vector<Target> targets(statement.size());
  Comparisons comparisons;
  for (size_t at = 0; at < statement.size(); ++at) {
    comparisons.Pass(statement, at, ColumnAt(statement, at, scope));
    targets[at] = comparisons.target();
  }
  FindInserted(statement, targets);
  return targets;
}

void ColumnRules::FindInserted(const Statement& statement, std::vector<Target>& targets) const {
  const std::optional<Insertion> insertion = Insertion::Of(statement);
  const Table* table = insertion ? Find(insertion->table) : nullptr;
  if (!insertion || table == nullptr || !statement[insertion->rest].IsAny({"VALUES", "VALUE"}))
    return;
  const auto columns = Map(
      insertion->columns.empty() ? Map(*table, &ColumnRule::name) : insertion->columns,
      [&](const std::string& name) { return FirstWith(*table, &ColumnRule::name, ToLower(name)); });
  const size_t end = statement.Find(insertion->rest, {"ON", "AS", "RETURNING"});
  for (size_t at = insertion->rest; (at = statement.Find(at + 1, {"("})) < end;) {
    for (size_t i = 0; at < end && !statement[at].Is(")"); ++i) {
      const size_t next = statement.Find(at + 1, {",", ")"});
      // Within a subquery, the comparisons know better.
      const bool is_query = statement[at + 2].Is("SELECT");
      const bool is_direct = !Contains(statement.Text(at + 1, next), "(");
      for (++at; at < next; ++at) {
        if (!is_query) targets[at] = {i < columns.size() ? columns[i] : nullptr, is_direct};
      }
    }
  }
}

bool ColumnRules::MayHoldMaskedNumbers(const Statement& statement) const {
  if (masked_numbers_.empty()) return false;
  if (statement[0].IsAny({"CALL", "EXECUTE"})) return true;
  if (const auto insertion = Insertion::Of(statement)) {
    const Table* table = Find(insertion->table);
    if (table == nullptr || Includes(*table, RuleKind::kMaskedNumber, &ColumnRule::kind))
      return true;
  }
  for (size_t at = 0; at < statement.size(); ++at) {
    if (statement[at].Is("@") && !statement[at - 1].Is("@") && !statement[at + 1].Is("@"))
      return true;
  }
  return NamesMaskedNumber(statement);
}

}  // namespace mtbench
