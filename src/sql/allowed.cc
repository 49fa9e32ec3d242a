#include "sql/allowed.h"

#include <fmt/format.h>

#include "mtbench/sql/confinement.h"

namespace mtbench {
namespace {

// Whether `is_fine` holds for the start of each assignment of the SET at `at`.
template <typename Test>
bool AllAssignments(const Statement& statement, size_t at, const Test& is_fine) {
  for (; at < statement.size() && !statement[at].Is(";"); at = statement.Find(at + 1, {",", ";"})) {
    if (!is_fine(at + 1)) return false;
  }
  return true;
}

// A program's variables cannot be told from a session's, and those end with the session.
bool SetsOnlyVariables(const Statement& statement, size_t set) {
  return AllAssignments(statement, set, [&](size_t at) {
    statement.Skip(at, {"@", "@"});
    const std::string target = statement[at].Unquoted();
    const SqlToken word{SqlToken::Kind::kWord, target, false};
    if (word.IsAny({"GLOBAL", "PERSIST", "PERSIST_ONLY", "PASSWORD", "sql_log_bin"})) return false;
    if (word.IsAny({"SESSION", "LOCAL"})) return !statement[at + 1].Is("sql_log_bin");
    return word.IsAny({"@", "TRANSACTION"}) || statement[at + 1].IsAny({"=", ":", "."});
  });
}

// Past what marks a setting as the session's. Nothing for a user variable.
std::optional<size_t> NameOfSetting(const Statement& statement, size_t at) {
  if (!statement.Skip(at, {"@", "@"}) && statement[at].Is("@")) return std::nullopt;
  if (statement[at].IsAny({"SESSION", "LOCAL"})) at += statement[at + 1].Is(".") ? 2 : 1;
  return at;
}

// None of these changes how a later statement is read, or when it is committed.
bool SetsWhatAnApplicationMay(const Statement& statement) {
  if (statement[NameOfSetting(statement, 1).value_or(0)].Is("TRANSACTION")) return true;
  return AllAssignments(statement, 0, [&](size_t start) {
    const std::optional<size_t> at = NameOfSetting(statement, start);
    if (!at) return true;
    if (statement[*at].Is("NAMES"))
      return ToLower(statement[*at + 1].Unquoted()).starts_with("utf8");
    return statement[*at].IsAny({"time_zone", "transaction_isolation", "tx_isolation",
                                 "innodb_lock_wait_timeout", "lock_wait_timeout"});
  });
}

size_t StartOfBody(const Statement& statement, const Subject& subject) {
  size_t at = subject.name_end;
  if (subject.object.kind == ObjectKind::kEvent) return statement.Find(at, {"DO"}) + 1;
  if (subject.object.kind == ObjectKind::kTrigger) {
    at = statement.Find(at, {"EACH"}) + 2;
    return statement[at].IsAny({"FOLLOWS", "PRECEDES"}) ? at + 2 : at;
  }
  at = statement.Find(at + 1, {")"}) + 1;
  if (subject.object.kind == ObjectKind::kFunction) {
    return statement.Find(at, {"RETURN", "BEGIN", "IF", "CASE", "LOOP", "WHILE", "REPEAT", "FOR"});
  }
  while (
      statement[at].kind == SqlToken::Kind::kString ||
      statement[at].IsAny({"COMMENT", "LANGUAGE", "SQL", "NOT", "DETERMINISTIC", "CONTAINS", "NO",
                           "READS", "MODIFIES", "DATA", "SECURITY", "DEFINER", "INVOKER"})) {
    ++at;
  }
  return at;
}

// DO and END are not reserved. Where an operand is due, they are the names of variables.
bool IsOperandDue(const Statement& statement, size_t at) {
  const SqlToken& before = statement[at - 1];
  if (before.kind == SqlToken::Kind::kSymbol) return !before.IsAny({")", "}"});
  if (statement[at - 2].Is("@") && !before.after_space) return false;
  return before.text.ends_with('.') || statement[at - 2].Is("{") ||
         before.IsAny({"REVERSE", "WHILE", "IF",     "ELSEIF",   "CASE",    "WHEN",
                       "THEN",    "ELSE",  "AND",    "OR",       "XOR",     "NOT",
                       "LIKE",    "RLIKE", "REGEXP", "ESCAPE",   "BETWEEN", "DIV",
                       "MOD",     "FOR",   "IN",     "INTERVAL", "BINARY",  "COLLATE"});
}

// Past the `end` of the condition at `at`, which may have CASE expressions of its own. Nothing if
// that cannot be told.
std::optional<size_t> SkipCondition(const Statement& statement, size_t at, std::string_view end) {
  for (int open_cases = 0;; ++at) {
    at = statement.Find(at, {end, "CASE", "END", ";"});
    if (at >= statement.size() || statement[at].Is(";")) return std::nullopt;
    const bool would_end = statement[at].Is("DO") || (statement[at].Is("END") && open_cases > 0);
    if (would_end && IsOperandDue(statement, at)) return std::nullopt;
    if (open_cases == 0 && statement[at].Is(end)) return at + 1;
    if (statement[at].Is("CASE")) ++open_cases;
    if (statement[at].Is("END") && open_cases > 0) --open_cases;
  }
}

size_t SkipHandledConditions(const Statement& statement, size_t at) {
  do {
    while (statement[at].IsAny({"SQLSTATE", "VALUE", "NOT"})) ++at;
    ++at;
  } while (statement.Skip(at, {","}));
  return at;
}

// Past the labels, blocks, conditions and loops that lead up to a plain statement.
std::optional<size_t> SkipControlFlow(const Statement& statement, size_t at) {
  while (true) {
    if (statement[at + 1].Is(":") || (statement[at].Is("NOT") && statement[at + 1].Is("ATOMIC"))) {
      at += 2;
    } else if (statement[at].IsAny({"BEGIN", "LOOP", "REPEAT", "ELSE"})) {
      ++at;
    } else if (statement[at].IsAny({"IF", "ELSEIF", "CASE", "WHEN", "WHILE", "FOR"})) {
      const bool is_loop = statement[at].IsAny({"WHILE", "FOR"});
      const std::optional<size_t> past = SkipCondition(statement, at + 1, is_loop ? "DO" : "THEN");
      if (!past) return std::nullopt;
      at = *past;
    } else if (statement[at].Is("DECLARE") && statement[at + 2].Is("HANDLER")) {
      at = SkipHandledConditions(statement, at + 4);
    } else {
      return at;
    }
  }
}

bool IsAllowedInProgram(const Statement& statement, size_t at) {
  if (const auto subject = Subject::Of(statement, at))
    return subject->object.kind == ObjectKind::kTable || subject->object.kind == ObjectKind::kIndex;
  if (statement[at].Is("SET")) return SetsOnlyVariables(statement, at);
  if (statement[at].Is("START")) return statement[at + 1].Is("TRANSACTION");
  return statement[at].IsAny({"SELECT",  "WITH",     "(",       "INSERT",   "UPDATE",   "DELETE",
                              "REPLACE", "TRUNCATE", "CALL",    "DECLARE",  "RETURN",   "LEAVE",
                              "ITERATE", "UNTIL",    "END",     "OPEN",     "FETCH",    "CLOSE",
                              "SIGNAL",  "RESIGNAL", "GET",     "COMMIT",   "ROLLBACK", "SAVEPOINT",
                              "RELEASE", "DO",       "ANALYZE", "OPTIMIZE", ";",        ""});
}

// Adds the places of an option's values, in the CREATE or ALTER TABLE whose name ends at `at`.
void AddTableOptions(const Statement& statement, size_t at, std::string_view option,
                     std::vector<size_t>& places) {
  const size_t first = at;
  bool in_partitions = false;
  for (int depth = 0; at < statement.size() && !statement[at].Is(";"); ++at) {
    if (depth == 0 && statement.IsKeyword(at, {"SELECT"})) return;
    depth += static_cast<int>(statement[at].Is("(")) - static_cast<int>(statement[at].Is(")"));
    in_partitions = in_partitions || statement.IsKeyword(at, {"PARTITION"});
    const bool is_column =
        statement.IsKeyword(at - 1, {"ADD", "COLUMN", "MODIFY", "CHANGE", "DROP", "ALTER", "AFTER",
                                     "TO", "KEY", "INDEX", "CONSTRAINT", "EXISTS", "BY", "("}) ||
        statement[at - 2].Is("CHANGE");
    const size_t value = at + (statement[at + 1].Is("=") ? 2 : 1);
    if ((depth == 0 || in_partitions) && (at == first || !is_column) &&
        statement.IsKeyword(at, {option}) && statement[value].kind != SqlToken::Kind::kSymbol) {
      places.push_back(value);
    }
  }
}

}  // namespace

bool IsSelfContainedEngine(std::string_view engine) {
  return SqlToken{SqlToken::Kind::kWord, engine, false}.IsAny(
      {"InnoDB", "MyISAM", "Aria", "MEMORY", "HEAP", "CSV", "ARCHIVE", "BLACKHOLE", "RocksDB",
       "TokuDB", "Mroonga"});
}

bool OpensTransaction(const Statement& statement) {
  return (statement[0].Is("START") && statement[1].Is("TRANSACTION")) ||
         (statement[0].Is("BEGIN") && statement.size() <= 2);
}

Objection CheckScriptSettings(const Statement& statement) {
  const bool is_fine = AllAssignments(statement, 0, [&](size_t start) {
    const std::optional<size_t> at = NameOfSetting(statement, start);
    if (!at) return true;
    return statement[*at].IsAny({"NAMES",
                                 "CHARACTER",
                                 "CHARSET",
                                 "character_set_client",
                                 "character_set_connection",
                                 "character_set_results",
                                 "collation_connection",
                                 "default_collation_for_utf8mb4",
                                 "sql_mode",
                                 "time_zone",
                                 "autocommit",
                                 "foreign_key_checks",
                                 "unique_checks",
                                 "check_constraint_checks",
                                 "sql_notes",
                                 "note_verbosity",
                                 "sql_safe_updates",
                                 "default_storage_engine",
                                 "storage_engine",
                                 "explicit_defaults_for_timestamp"});
  });
  return is_fine ? Objection() : "changes a setting that is not the script's own";
}

Objection CheckWorkloadStatement(const Statement& statement) {
  const SqlToken& verb = statement[0];
  if (verb.Is("SET")) {
    if (SetsWhatAnApplicationMay(statement)) return std::nullopt;
    return "sets more than user variables, the isolation level, lock timeouts, the time zone or "
           "NAMES utf8mb4";
  }
  if (OpensTransaction(statement) ||
      verb.IsAny({"SELECT", "WITH", "(", "INSERT", "REPLACE", "UPDATE", "DELETE", "CALL", "DO",
                  "COMMIT", "ROLLBACK", "SAVEPOINT", "RELEASE"})) {
    return std::nullopt;
  }
  return "is none of SELECT, INSERT, REPLACE, UPDATE, DELETE, CALL, DO, SET, BEGIN, COMMIT, "
         "ROLLBACK and SAVEPOINT";
}

Objection CheckProgramBody(const Statement& statement, const Subject& subject) {
  size_t at = StartOfBody(statement, subject);
  if (at >= statement.size()) return "has no body in SQL";
  for (; at < statement.size(); at = statement.Find(at, {";"}) + 1) {
    const std::optional<size_t> plain = SkipControlFlow(statement, at);
    if (!plain) return "has a condition whose end is unclear; quote variables named do or end";
    at = *plain;
    if (!IsAllowedInProgram(statement, at))
      return fmt::format("holds {}, which could reach outside its schema", statement[at].text);
  }
  return std::nullopt;
}

Objection CheckStorage(const Statement& statement) {
  for (size_t at = 0; at < statement.size(); ++at) {
    const SqlToken& token = statement[at];
    const SqlToken& next = statement[at + 1];
    const bool is_call = next.Is("(") && EqualsIgnoreCase(token.Unquoted(), "LOAD_FILE");
    const bool is_target = statement[at - 1].Is("INTO") && token.IsAny({"OUTFILE", "DUMPFILE"});
    const bool is_folder =
        statement[at - 1].IsAny({"DATA", "INDEX"}) && token.Is("DIRECTORY") && !next.Is("(");
    if (is_call || is_target || is_folder) return fmt::format("names a file, with {}", token.text);
  }
  for (const size_t at : FindTableOptions(statement, "ENGINE")) {
    if (const std::string engine = statement[at].Unquoted(); !IsSelfContainedEngine(engine))
      return fmt::format("names the engine {}, whose rows may lie elsewhere", engine);
  }
  if (!FindTableOptions(statement, "CONNECTION").empty()) return "names another server";
  return std::nullopt;
}

std::vector<size_t> FindTableOptions(const Statement& statement, std::string_view option) {
  std::vector<size_t> places;
  for (size_t at = 0; at < statement.size(); ++at) {
    const auto subject = Subject::Of(statement, at);
    if (subject && subject->object.kind == ObjectKind::kTable && !statement[at].Is("DROP"))
      AddTableOptions(statement, subject->name_end, option, places);
  }
  return places;
}

}  // namespace mtbench
