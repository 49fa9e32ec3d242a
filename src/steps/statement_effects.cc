#include "steps/traffic_plan.h"

namespace mtbench {
namespace {

constexpr Effects kAnyEffect{true, true, true, true};

// MySQL shows a body without its escapes, which can leave a quote open.
std::optional<Statement> TokensIfWhole(std::string_view sql) {
  try {
    return Statement(sql);
  } catch (const UsageError&) {
    return std::nullopt;
  }
}

bool IsUserVariable(const Statement& statement, size_t at) {
  return statement[at].Is("@") && !statement[at - 1].Is("@") && !statement[at + 1].Is("@");
}

}  // namespace

EffectFinder EffectFinder::Read(Connection& connection, const std::string& schema) {
  std::vector<Program> programs;
  for (const char* sql :
       {"routine_type, routine_name, routine_definition FROM information_schema.routines WHERE "
        "routine_schema=",
        "'VIEW', table_name, view_definition FROM information_schema.views WHERE table_schema=",
        "'TRIGGER', event_object_table, action_statement FROM information_schema.triggers WHERE "
        "event_object_schema="}) {
    for (const auto& row : connection.Rows(fmt::format("SELECT {}{}", sql, QuoteText(schema))))
      programs.push_back(
          {kObjectKinds.Find(row[0]).value_or(ObjectKind::kFunction), row[1], row[2]});
  }
  if (programs.empty()) return {};
  return {programs, NamedValues(connection, "SHOW SESSION VARIABLES")};
}

EffectFinder::EffectFinder(const std::vector<Program>& programs, NamedValues variables)
    : variables_(std::move(variables)) {
  for (const Program& program : programs) programs_.emplace(ToLower(program.name), program);
}

Effects EffectFinder::Of(std::string_view sql) const {
  const Statement statement(sql);
  const size_t at = statement.VerbPlace();
  const SqlToken& verb = statement[at];
  if (verb.Is("USE") || (verb.IsAny({"SET", "START"}) && statement[at + 1].Is("TRANSACTION")))
    return {};
  if (!verb.IsAny({"SELECT",   "WITH",   "(",     "TABLE",  "VALUES",   "INSERT",    "REPLACE",
                   "UPDATE",   "DELETE", "DO",    "CALL",   "SET",      "SHOW",      "EXPLAIN",
                   "DESCRIBE", "DESC",   "BEGIN", "COMMIT", "ROLLBACK", "SAVEPOINT", "RELEASE"}))
    return kAnyEffect;
  Effects effects = OfText(statement.Text(at, statement.size()));
  if (verb.Is("SET")) effects.changes_session = true;
  if (const Program* procedure = verb.Is("CALL") ? ProcedureAfter(statement, at) : nullptr)
    effects.is_one_transaction = IsOneTransaction(*procedure);
  return effects;
}

Effects EffectFinder::OfText(std::string_view sql) const {
  Effects effects;
  Visited visited;
  Add(sql, effects, visited);
  return effects;
}

void EffectFinder::Add(std::string_view sql, Effects& effects, Visited& visited) const {
  const std::optional<Statement> statement = TokensIfWhole(sql);
  if (!statement) {
    effects = kAnyEffect;
    return;
  }
  bool is_in_change = false;  // Where a SET is of columns.
  for (size_t at = 0; at < statement->size(); ++at) {
    const SqlToken& token = (*statement)[at];
    if (token.IsAny({"UPDATE", "INSERT", "REPLACE"}) && !(*statement)[at + 1].Is("("))
      is_in_change = true;
    if (token.Is(";")) is_in_change = false;
    if (token.Is("SET") && !is_in_change && SetsServerVariable(*statement, at))
      effects.changes_session = true;
    AddWord(*statement, at, effects);
  }
  AddPrograms(*statement, effects, visited);
}

void EffectFinder::AddPrograms(const Statement& statement, Effects& effects,
                               Visited& visited) const {
  for (size_t at = 0; at < statement.size(); ++at) {
    if (!statement[at].IsName()) continue;
    const auto [first, end] = programs_.equal_range(ToLower(statement[at].Unquoted()));
    for (auto each = first; each != end; ++each) {
      const Program& program = each->second;
      if (program.kind == ObjectKind::kTrigger && !effects.writes) continue;
      if (program.body.empty() && program.kind != ObjectKind::kView) effects = kAnyEffect;
      if (visited.insert(&program).second) Add(program.body, effects, visited);
    }
  }
}

void EffectFinder::AddWord(const Statement& statement, size_t at, Effects& effects) const {
  const auto is = [&](std::initializer_list<std::string_view> words) {
    return statement.IsKeyword(at, words);
  };
  if (IsUserVariable(statement, at) || is({"GET_LOCK", "TEMPORARY"}))
    effects.changes_session = true;
  // Some verbs are also functions, or a part of FOR UPDATE or SHOW CREATE.
  if ((is({"INSERT", "REPLACE", "TRUNCATE"}) && statement[at + 1].Is("(")) ||
      (is({"UPDATE"}) && statement[at - 1].Is("FOR")) || statement[at - 1].Is("SHOW"))
    return;
  if (is({"PREPARE", "EXECUTE"}) || (is({"CALL"}) && ProcedureAfter(statement, at) == nullptr))
    effects = kAnyEffect;
  const bool defines = is({"CREATE", "ALTER", "DROP", "RENAME", "TRUNCATE", "ANALYZE", "OPTIMIZE"});
  if (defines || is({"INSERT", "REPLACE", "UPDATE", "DELETE"})) effects.writes = true;
  if (is({"DELETE", "TRUNCATE"})) effects.deletes = true;
  if (defines || is({"COMMIT", "TRANSACTION"}) || statement[at].Is("autocommit"))
    effects.commits = true;
}

bool EffectFinder::SetsServerVariable(const Statement& statement, size_t set) const {
  if (statement[set - 1].Is("CHARACTER")) return false;
  for (size_t at = set; at < statement.size() && !statement[at].Is(";");
       at = statement.Find(at + 1, {",", ";"})) {
    const SqlToken& target = statement[at + 1];
    if (target.IsAny({"@", "SESSION", "LOCAL", "NAMES", "CHARACTER", "CHARSET"}) ||
        variables_.Text(target.Unquoted()))
      return true;
  }
  return false;
}

const EffectFinder::Program* EffectFinder::ProcedureAfter(const Statement& statement,
                                                          size_t call) const {
  const SqlToken& name = statement[statement[call + 2].Is(".") ? call + 3 : call + 1];
  const auto [first, end] = programs_.equal_range(ToLower(name.Unquoted()));
  for (auto each = first; each != end; ++each) {
    if (each->second.kind == ObjectKind::kProcedure) return &each->second;
  }
  return nullptr;
}

bool EffectFinder::IsOneTransaction(const Program& procedure) const {
  const std::optional<Statement> body = TokensIfWhole(procedure.body);
  if (!body) return false;
  const size_t start = body->Find(0, {"TRANSACTION"});
  const size_t commit = body->Find(start, {"COMMIT"});
  size_t end = commit;
  // A label may follow the END.
  if (!(*body)[start - 1].Is("START") || !(*body)[start - 2].IsAny({";", "BEGIN"}) ||
      !body->Skip(end, {"COMMIT", ";", "END"}) || end + 1 < body->size())
    return false;
  return !OfText(body->Text(0, start)).writes && !OfText(body->Text(start + 1, commit)).commits;
}

}  // namespace mtbench
