#include "modes/alter/user_change.h"

#include "mtbench/base/error.h"
#include "mtbench/base/text.h"
#include "mtbench/sql/statement.h"

namespace mtbench {

std::string ReadUserChange(const std::string& sql) {
  const std::string named =
      ReplaceAll(ReplaceAll(ReplaceAll(sql, "`{schema}`", "{schema}"), "`{table}`", "{table}"),
                 "{schema}.{table}", "{table}");
  std::vector<SqlToken> tokens = TokenizeSql(named);
  if (!tokens.empty() && tokens.back().Is(";")) tokens.pop_back();
  if (tokens.size() >= 2 && tokens[0].Is("ALTER") && tokens[1].Is("TABLE")) {
    if (tokens.size() < 5 || JoinTokens({tokens.begin() + 2, tokens.begin() + 5}) != "{table}") {
      throw UsageError("--alter-sql must name its table as {{schema}}.{{table}}");
    }
    tokens.erase(tokens.begin(), tokens.begin() + 5);
  }
  if (tokens.empty()) throw UsageError("--alter-sql holds no change");
  for (size_t i = 0; i < tokens.size(); ++i) {
    const bool renames_table =
        tokens[i].Is("RENAME") &&
        (i + 1 == tokens.size() || !tokens[i + 1].IsAny({"COLUMN", "INDEX", "KEY"}));
    if (renames_table || tokens[i].IsAny({";", "TABLE", "TABLESPACE", "REFERENCES", "ENGINE",
                                          "UNION", "CONNECTION", "DIRECTORY"})) {
      throw UsageError(
          "--alter-sql may not use {}: the table must stay what and where the manifest says, and "
          "touch no other",
          tokens[i].text);
    }
  }
  return JoinTokens(tokens);
}

std::optional<std::string> AsMigration(const std::string& sql) {
  const Statement statement(sql);
  const bool is_whole =
      statement[1].Is("TABLE") ||
      statement[0].IsAny({"CREATE", "INSERT", "UPDATE", "DELETE", "SET", "USE", "START", "BEGIN"});
  if (!is_whole || Contains(sql, "{table}")) return std::nullopt;
  return ReplaceAll(ReplaceAll(sql, "`{schema}`.", ""), "{schema}.", "");
}

}  // namespace mtbench
