#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace mtbench {

struct ScriptStatement {
  size_t line = 0;  // Of its first word.
  std::string sql;

  bool operator==(const ScriptStatement&) const = default;
};

// Whether a server runs the inside of /*!50100 ... */, or with `mariadb_only` of /*M!100100 ... */.
using CommentTest = std::function<bool(int version, bool mariadb_only)>;

// For a look at a script before its server is known: what any server might run.
bool AnyServerRuns(int version, bool mariadb_only);

// Splits a script as the mysql client does, with DELIMITER. Comments go, and versioned ones are
// opened or dropped, so that a server is sent nothing but what has been looked at. Throws
// UsageError for what is left open, and for the client's other commands that start with a
// backslash.
std::vector<ScriptStatement> SplitScript(std::string_view text, const CommentTest& runs);

// If `text` is what the mysql client prints for SHOW CREATE TABLE, the statement in it.
std::string WithoutClientDecoration(std::string_view text);

}  // namespace mtbench
