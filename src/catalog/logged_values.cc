#include "catalog/logged_values.h"

namespace mtbench {
namespace {

// The literal at `at`, which then moves past it. It may come first in functions, as in UNHEX('0A').
// Beside other arguments, a short one is seldom the value itself.
std::optional<LoggedValue> TakeLiteral(const Statement& statement, size_t& at, ColumnId column) {
  constexpr size_t kShortest = 8;
  size_t own = at;
  while (statement[own].IsName() && statement[own + 1].Is("(")) own += 2;
  const bool is_argument = own > at;
  const bool is_introduced = statement[own].kind == SqlToken::Kind::kWord &&
                             statement[own + 1].kind == SqlToken::Kind::kString;
  if (is_introduced) ++own;
  const SqlToken& token = statement[own];
  std::string_view text = token.text;
  if (token.kind == SqlToken::Kind::kString) {
    text = text.substr(1, text.size() - 2);
  } else if (text.starts_with("0x")) {
    text.remove_prefix(2);
  } else if (!token.IsNumber()) {
    return std::nullopt;
  }
  if (is_argument && !statement[own + 1].Is(")") && text.size() < kShortest) return std::nullopt;
  const size_t end = 1 + (is_argument ? statement.Find(at + 2, {")"}) : own);
  return LoggedValue{statement.Text(std::exchange(at, end), end), text, column};
}

bool NeverRepeats(const Statement& statement, size_t first, size_t end) {
  for (size_t at = first; at < end; ++at) {
    if (statement[at].IsAny({"UUID", "UUID_SHORT", "RAND", "NEXTVAL", "LAST_INSERT_ID"}))
      return true;
  }
  return statement[first].Is("NULL");
}

}  // namespace

ValueFinder::ValueFinder(const std::vector<TableModel>& models) : models_(models) {
  for (size_t i = 0; i < models.size(); ++i) tables_.emplace(ToLower(models[i].name), i);
}

std::optional<size_t> ValueFinder::TableNamed(std::string_view name) const {
  const auto found = tables_.find(ToLower(name));
  return found == tables_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<size_t> ValueFinder::ColumnNamed(size_t table, std::string_view name) const {
  const std::vector<Column>& columns = models_[table].columns;
  const Column* found =
      FirstWhere(columns, [&](const Column& each) { return EqualsIgnoreCase(each.name, name); });
  return found == nullptr ? std::nullopt : std::optional(found - columns.data());
}

StatementValues ValueFinder::In(std::string_view sql) const {
  const Statement statement(sql);
  const size_t verb = statement.VerbPlace();
  StatementValues found{.verb = statement[verb].text};
  if (statement[verb].Is("DELETE")) {
    size_t name = statement.Find(verb, {"FROM"}) + 1;
    if (statement[name + 1].Is(".")) name += 2;
    found.kind = StatementValues::Kind::kDelete;
    found.table = TableNamed(statement[name].Unquoted()).value_or(models_.size());
  }
  FindInserted(statement, found);
  FindCompared(statement, found);
  std::ranges::sort(found.values, {}, [](const LoggedValue& each) { return each.whole.data(); });
  return found;
}

void ValueFinder::FindInserted(const Statement& statement, StatementValues& found) const {
  const std::optional<Insertion> insertion = Insertion::Of(statement);
  const std::optional<size_t> table = insertion ? TableNamed(insertion->table) : std::nullopt;
  if (!insertion || !table) return;
  const bool bears_duplicates =
      EqualsIgnoreCase(found.verb, "REPLACE") || statement.Has({"IGNORE", "DUPLICATE"});
  found.kind = bears_duplicates ? StatementValues::Kind::kUpsert : StatementValues::Kind::kInsert;
  found.table = *table;

  const size_t end = statement.Find(insertion->rest, {"ON", "AS", "RETURNING"});
  if (statement[insertion->rest].Is("SET")) {
    for (size_t at = insertion->rest; at < end; at = statement.Find(at + 1, {","}))
      AddInserted(statement, at + 3, statement[at + 1].Unquoted(), found);
    found.rows = 1;
  } else if (statement[insertion->rest].IsAny({"VALUES", "VALUE"})) {
    const Strings columns = insertion->columns.empty() ? Map(models_[*table].columns, &Column::name)
                                                       : insertion->columns;
    for (size_t at = insertion->rest; (at = statement.Find(at + 1, {"("})) < end; ++found.rows) {
      for (size_t i = 0; at < end && !statement[at].Is(")");
           at = statement.Find(at + 1, {",", ")"})) {
        if (i < columns.size()) AddInserted(statement, at + 1, columns[i++], found);
      }
    }
  }
}

// For the expression at `at`.
void ValueFinder::AddInserted(const Statement& statement, size_t at, std::string_view name,
                              StatementValues& found) const {
  const std::optional<size_t> column = ColumnNamed(found.table, name);
  if (!column) return;
  const size_t end = statement.Find(at, {",", ")", "ON", "AS", "RETURNING"});
  if (NeverRepeats(statement, at, end)) {
    AddOnce(found.always_new, *column);
  } else if (const auto value = TakeLiteral(statement, at, {found.table, *column});
             value && at == end) {
    found.values.emplace_back(*value).row = found.rows;
  }
}

ValueFinder::Scope ValueFinder::ScopeOf(const Statement& statement) const {
  Scope scope;
  for (size_t at = 0; at < statement.size(); ++at) {
    if (!statement[at].IsName() || statement[at + 1].Is(".")) continue;
    if (const auto table = TableNamed(statement[at].Unquoted())) {
      const size_t alias = at + (statement[at + 1].Is("AS") ? 2 : 1);
      Extend(scope, {{statement[at].Unquoted(), *table}, {statement[alias].Unquoted(), *table}});
    }
  }
  return scope;
}

std::optional<ColumnId> ValueFinder::ColumnAt(const Statement& statement, size_t at,
                                              const Scope& scope) const {
  const bool is_qualified = statement[at - 1].Is(".");
  for (const auto& [name, table] : scope) {
    if (is_qualified && name != statement[at - 2].Unquoted()) continue;
    if (const auto column = ColumnNamed(table, statement[at].Unquoted()))
      return ColumnId{table, *column};
  }
  return std::nullopt;
}

// What follows `column =` or `column IN`.
void ValueFinder::FindCompared(const Statement& statement, StatementValues& found) const {
  if (found.rows > 0) return;
  const Scope scope = ScopeOf(statement);
  for (size_t at = 0; at < statement.size(); ++at) {
    size_t next = at + 1;
    const bool is_list = statement.Skip(next, {"IN", "("});
    if (!is_list && !statement.Skip(next, {"="})) continue;
    const std::optional<ColumnId> column = ColumnAt(statement, at, scope);
    if (!column) continue;
    do {
      if (const auto value = TakeLiteral(statement, next, *column)) found.values.push_back(*value);
    } while (is_list && statement.Skip(next, {","}));
  }
}

}  // namespace mtbench
