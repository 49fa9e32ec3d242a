#include "mtbench/sql/confinement.h"

#include <algorithm>

#include "mtbench/base/error.h"
#include "sql/allowed.h"
#include "sql/dotted_names.h"
#include "sql/own_schema.h"

namespace mtbench {
namespace {

// What a statement is to a schema.
enum class Role {
  kEssential,  // If it reaches outside, the script cannot be used.
  kOptional,   // If it reaches outside, the schema does without.
  kSetting,
  kOfSchema,  // CREATE DATABASE and the like.
  kIdle,      // It has no lasting effect.
  kForeign,   // It is about accounts, files or the server.
  kUnknown,
};

Role RoleOf(const Statement& statement, const std::optional<Subject>& subject) {
  const SqlToken& verb = statement[0];
  if (subject) {
    const ObjectKind kind = subject->object.kind;
    if (kind == ObjectKind::kSchema) return Role::kOfSchema;
    if (kind == ObjectKind::kEvent && verb.Is("ALTER")) return Role::kForeign;
    return IsProgram(kind) && kind != ObjectKind::kTrigger ? Role::kOptional : Role::kEssential;
  }
  if (OpensTransaction(statement) ||
      (verb.Is("RENAME") && statement[1].IsAny({"TABLE", "TABLES"})) ||
      verb.IsAny({"INSERT", "REPLACE", "UPDATE", "DELETE", "TRUNCATE", "WITH", "CALL", "COMMIT",
                  "ROLLBACK", "SAVEPOINT"})) {
    return Role::kEssential;
  }
  if (verb.IsAny({"SELECT", "DO"})) return Role::kOptional;
  if (verb.Is("SET")) return Role::kSetting;
  if (verb.Is("USE")) return Role::kOfSchema;
  if (verb.IsAny({"LOCK", "UNLOCK", "SHOW", "DESCRIBE", "DESC", "EXPLAIN"})) return Role::kIdle;
  return verb.IsAny({"CREATE",  "ALTER",     "DROP",    "RENAME",     "GRANT",    "REVOKE",
                     "FLUSH",   "RESET",     "CHANGE",  "START",      "STOP",     "PURGE",
                     "INSTALL", "UNINSTALL", "LOAD",    "ANALYZE",    "OPTIMIZE", "CHECK",
                     "REPAIR",  "PREPARE",   "EXECUTE", "DEALLOCATE", "KILL",     "SHUTDOWN"})
             ? Role::kForeign
             : Role::kUnknown;
}

// Under another DELIMITER, the client sends several statements as one. A program takes the rest.
std::vector<ScriptStatement> OneByOne(const std::vector<ScriptStatement>& script) {
  std::vector<ScriptStatement> singles;
  for (const auto& [line, sql] : script) {
    const Statement whole(sql);
    size_t its_line = line;
    for (size_t first = 0; first < whole.size();) {
      const auto subject = Subject::Of(whole, first);
      const bool is_program =
          subject && IsProgram(subject->object.kind) && !whole[first].Is("DROP");
      const size_t end = is_program ? whole.size() : whole.Find(first, {";"});
      if (end > first) singles.push_back({its_line, std::string(whole.Text(first, end))});
      const std::string_view passed = whole.Text(first, end + 2);
      its_line += std::count(passed.begin(), passed.end(), '\n');
      first = end + 1;
    }
  }
  return singles;
}

void DisableEvent(Statement& statement, const Subject& subject) {
  const size_t body = statement.Find(subject.name_end, {"DO"});
  const size_t status = statement.Find(subject.name_end, {"ENABLE", "DISABLE", "COMMENT", "DO"});
  if (body == statement.size() || statement[status].Is("DISABLE")) return;
  statement.Replace(status, status + 1,
                    statement[status].Is("ENABLE")
                        ? "DISABLE"
                        : fmt::format("DISABLE {}", statement[status].text));
}

void RemoveTablespaces(Statement& statement) {
  for (const size_t name : FindTableOptions(statement, "TABLESPACE"))
    statement.Replace(name - (statement[name - 1].Is("=") ? 2 : 1), name + 1, " ");
}

void NoteWhatOnlyTheServerKnows(const Statement& statement, ConfinedStatement& confined) {
  for (size_t at = 0; at < statement.size(); ++at) {
    const SqlToken& token = statement[at];
    if (token.IsName() && statement[at + 1].Is("("))
      confined.functions.push_back(ToLower(token.Unquoted()));
    if (token.kind != SqlToken::Kind::kString) continue;
    if (const std::string quote(1, token.text[0]);
        Contains(token.text, "\\" + quote) && !Contains(confined.escaped_quotes, quote)) {
      confined.escaped_quotes += quote;
    }
  }
}

class Confiner {
 public:
  Confiner(OwnSchema own, ScriptUse use, std::optional<std::string> engine)
      : own_(std::move(own)), use_(use), engine_(std::move(engine)) {
    if (own_.is_guessed)
      script_.notes.push_back(fmt::format("{} is taken for the script's own schema", own_.name));
  }

  ConfinedScript Finish() && { return std::move(script_); }

  void Add(const ScriptStatement& source) {
    Statement statement(source.sql);
    const std::optional<Subject> subject = Subject::Of(statement);
    const bool must_run = use_ == ScriptUse::kWorkload && !statement[0].Is("USE");
    const Role role = must_run ? Role::kEssential : RoleOf(statement, subject);
    line_ = source.line;
    if (role == Role::kIdle) return;
    if (const Objection objection = must_run ? CheckWorkloadStatement(statement) : Objection())
      throw UsageError("the statement {}; take it out", *objection);
    if (use_ == ScriptUse::kTable && !ShapesTable(statement, subject)) {
      if (role == Role::kSetting || role == Role::kOfSchema ||
          statement[0].IsAny({"DROP", "COMMIT"}))
        return;
      return LeaveOut(statement,
                      "is not about the table's definition; --tenant takes a whole script");
    }
    if (role == Role::kUnknown) {
      throw UsageError("'{}' starts no statement that a schema's script may hold; take it out",
                       statement[0].text.substr(0, kLongestWord));
    }
    if (role == Role::kForeign)
      return LeaveOut(statement,
                      subject ? "could enable an event" : "is about more than the schema");
    if (role == Role::kOfSchema) return AddForSchema(statement, subject);

    ConfinedStatement confined{.line = line_, .is_setting = role == Role::kSetting};
    if (const Objection objection = Check(statement, subject, confined)) {
      if (role != Role::kEssential) return LeaveOut(statement, *objection);
      throw UsageError("the statement {}. Nothing may reach outside the catalog; take that out",
                       *objection);
    }
    Adapt(statement, subject);
    NoteWhatOnlyTheServerKnows(statement, confined);
    confined.sql = statement.AsTemplate();
    script_.statements.push_back(std::move(confined));
  }

 private:
  static constexpr size_t kLongestWord = 30;

  static bool ShapesTable(const Statement& statement, const std::optional<Subject>& subject) {
    if (!subject) return false;
    return subject->object.kind == ObjectKind::kIndex ||
           (subject->object.kind == ObjectKind::kTable && !statement[0].Is("DROP"));
  }

  // No more than its first words are shown: it may hold a password.
  void LeaveOut(const Statement& statement, std::string_view reason) {
    const auto subject = Subject::Of(statement);
    std::string words(statement[0].text.substr(0, kLongestWord));
    if (subject) {
      words += fmt::format(" {} {}", kObjectKinds.Name(subject->object.kind), subject->object.name);
    } else if (statement[1].kind == SqlToken::Kind::kWord) {
      words += fmt::format(" {}", statement[1].text.substr(0, kLongestWord));
    }
    script_.notes.push_back(fmt::format("line {}: {} is left out: it {}", line_, words, reason));
  }

  void AddForSchema(const Statement& statement, const std::optional<Subject>& subject) {
    if (!subject) {
      is_elsewhere_ = !own_.Is(statement[1].Unquoted());
      return;
    }
    const bool is_unnamed =
        statement[subject->name].IsAny({"DEFAULT", "CHARACTER", "CHARSET", "COLLATE"});
    if (is_unnamed ? is_elsewhere_ : !own_.Is(subject->object.name))
      return LeaveOut(statement, "is about another schema");
    const size_t options = is_unnamed ? subject->name : subject->name_end;
    if (statement.Find(options, {"READ", "UPGRADE"}) < statement.size())
      return LeaveOut(statement, "sets more than the schema's defaults");
    if (!statement[0].Is("DROP") && options < statement.size())
      script_.statements.push_back(
          {line_, "ALTER DATABASE {schema} " + statement.AsTemplate(options)});
  }

  Objection Check(Statement& statement, const std::optional<Subject>& subject,
                  ConfinedStatement& confined) const {
    if (is_elsewhere_ && !confined.is_setting)
      return "comes after a USE of another schema, and a tenant has only one";
    Objection objection = confined.is_setting ? CheckScriptSettings(statement) : Objection();
    if (!objection) objection = MoveNamesInside(statement, confined);
    if (!objection) objection = CheckStorage(statement);
    if (!objection && subject && IsProgram(subject->object.kind) && statement[0].Is("CREATE"))
      objection = CheckProgramBody(statement, *subject);
    return objection;
  }

  Objection MoveNamesInside(Statement& statement, ConfinedStatement& confined) const {
    const auto subject = Subject::Of(statement);
    for (const auto& [at, starts_with_schema] : FindDottedNames(statement)) {
      if (subject && at >= subject->definer && at < subject->definer_end) continue;
      const std::string first = statement[at].Unquoted();
      const std::string second = statement[at + 2].Unquoted();
      // A lone table's parents are missing in any case.
      const bool is_parent = use_ == ScriptUse::kTable && statement[at - 1].Is("REFERENCES");
      if (!starts_with_schema) {
        if (!statement[at].IsAny({"NEW", "OLD"}))
          confined.dotted_columns.emplace_back(first, second);
      } else if (own_.Is(first) || is_parent) {
        statement.Replace(at, at + 1, "`{schema}`");
      } else {
        return fmt::format(
            "names {}.{}, in another schema{}", first, second,
            use_ == ScriptUse::kWorkload ? " (if that is the tenant's, begin with its USE)" : "");
      }
    }
    return std::nullopt;
  }

  void Adapt(Statement& statement, const std::optional<Subject>& subject) const {
    if (!subject) return;
    subject->RemoveDefiner(statement);
    if (subject->object.kind == ObjectKind::kEvent) DisableEvent(statement, *subject);
    RemoveTablespaces(statement);
    if (!engine_) return;
    for (const size_t name : FindTableOptions(statement, "ENGINE"))
      statement.Replace(name, name + 1, *engine_);
  }

  OwnSchema own_;
  ScriptUse use_;
  std::optional<std::string> engine_;
  size_t line_ = 0;
  bool is_elsewhere_ = false;  // Whether the last USE was of another schema.
  ConfinedScript script_;
};

}  // namespace

ConfinedScript Confine(const std::vector<ScriptStatement>& script, ScriptUse use,
                       const std::optional<std::string>& engine) {
  const std::vector<ScriptStatement> singles = OneByOne(script);
  Confiner confiner(OwnSchema::Of(singles), use, engine);
  for (const ScriptStatement& statement : singles) {
    try {
      confiner.Add(statement);
    } catch (const UsageError& error) {
      throw UsageError("line {}: {}", statement.line, error.what());
    }
  }
  return std::move(confiner).Finish();
}

}  // namespace mtbench
