#include "tenant/script_guard.h"

namespace mtbench {
namespace {

// In these, a quote or a backslash can be the second half of a character.
bool HidesQuotes(std::string_view character_set) {
  return SqlToken{SqlToken::Kind::kWord, character_set, false}.IsAny(
      {"big5", "cp932", "gb18030", "gbk", "sjis"});
}

bool IsUtf8(std::string_view text) {
  return !Contains(Printable(ReplaceAll(text, "\uFFFD", "")), "\uFFFD");
}

}  // namespace

ScriptGuard::ScriptGuard(Connection& session) : session_(session) {
  ReadSettings();
  for (const char* sql : {"SELECT name FROM mysql.func",
                          "SELECT udf_name FROM performance_schema.user_defined_functions"}) {
    try {
      session_.ForEachRow(sql,
                          [&](Connection::Row row) { loaded_functions_.insert(ToLower(row[0])); });
    } catch (const ServerError& error) {
      if (error.is_fatal()) throw;  // Not every server has both, and not every account may look.
    }
  }
}

std::optional<std::string> ScriptGuard::Check(const ConfinedStatement& statement) {
  const std::optional<std::string> objection = CheckReading(statement);
  return objection ? objection : CheckNames(statement);
}

void ScriptGuard::NoteDone(const ConfinedStatement& statement) {
  if (statement.is_setting) ReadSettings();
}

void ScriptGuard::ReadSettings() {
  const auto row =
      session_.Rows("SELECT @@sql_mode, @@character_set_client, @@default_storage_engine").at(0);
  sql_mode_ = row[0];
  character_set_ = row[1];
  engine_ = row[2];
}

std::optional<std::string> ScriptGuard::CheckReading(const ConfinedStatement& statement) const {
  if (HidesQuotes(character_set_))
    return fmt::format("{} cannot be checked; dump it with --default-character-set=utf8mb4",
                       character_set_);
  if (Contains(sql_mode_, "ORACLE") || Contains(sql_mode_, "MSSQL"))
    return "with this sql_mode it is another dialect of SQL, which cannot be checked; leave that "
           "out";
  if ((Contains(sql_mode_, "NO_BACKSLASH_ESCAPES") && !statement.escaped_quotes.empty()) ||
      (Contains(sql_mode_, "ANSI_QUOTES") && Contains(statement.escaped_quotes, "\""))) {
    return "with this sql_mode, a backslash before a quote is ambiguous; write it another way";
  }
  if (!IsSelfContainedEngine(engine_))
    return fmt::format("the default engine is {}, whose rows may lie elsewhere", engine_);
  // Rows may hold any bytes.
  if (character_set_.starts_with("utf8") && Subject::Of(Statement(statement.sql)) &&
      !IsUtf8(statement.sql))
    return "it is not UTF-8 text; save it as that, or start it with SET NAMES and its character "
           "set";
  return std::nullopt;
}

std::optional<std::string> ScriptGuard::CheckNames(const ConfinedStatement& statement) {
  for (const std::string& function : statement.functions) {
    if (loaded_functions_.contains(function))
      return fmt::format("{} was loaded into the server, and could do anything; take it out",
                         function);
  }
  for (const auto& name : statement.dotted_columns) {
    if (checked_names_.insert(name).second &&
        session_.Value(fmt::format(
            "SELECT 1 FROM information_schema.tables WHERE table_schema=_utf8mb4 {} AND "
            "table_name=_utf8mb4 {}",
            QuoteBytes(name.first), QuoteBytes(name.second)))) {
      return fmt::format(
          "{0}.{1} looks like a column, but this server has such a table too; use another alias "
          "than {0}, or a sandbox",
          name.first, name.second);
    }
  }
  return std::nullopt;
}

}  // namespace mtbench
