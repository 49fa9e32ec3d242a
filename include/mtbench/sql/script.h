#pragma once

#include <functional>
#include <set>

#include "mtbench/base/files.h"

namespace mtbench {

struct ScriptStatement {
  // For messages: "line 7", or "line 2 (more.sql, line 7)".
  std::string Place() const;

  bool operator==(const ScriptStatement&) const = default;

  size_t line = 0;  // Of its first word, or of the `source` command that leads to it.
  std::string sql;
  std::string sourced{};  // The other file and the line there, if it is from one.
};

// All that is wrong with a user's file, so that one run can name it all.
class Mistakes {
 public:
  void Add(size_t line, std::string text) { by_line_.emplace(line, std::move(text)); }
  bool empty() const { return by_line_.empty(); }
  std::string Text() const;  // In the order of their lines.

 private:
  std::set<std::pair<size_t, std::string>> by_line_;
};

// Whether a server runs the inside of /*!50100 ... */, or with `mariadb_only` of /*M!100100 ... */.
using CommentTest = std::function<bool(int version, bool mariadb_only)>;

// For a look at a script before its server is known: what any server might run.
bool AnyServerRuns(int version, bool mariadb_only);

// Gives the text of the file that a `source` command names, which must outlive the splitting.
// Throws UsageError.
using SourceReader = std::function<std::string_view(const std::string& name)>;

// Splits a script as the mysql client does, with DELIMITER and `source`. Comments go, optimizer
// hints stay, and versioned comments are opened or dropped. Throws UsageError for what is left
// open, and for the client's other commands.
std::vector<ScriptStatement> SplitScript(std::string_view text, const CommentTest& runs,
                                         const SourceReader& read_source = {});

// If `text` is what the mysql client prints for SHOW CREATE TABLE, the statement in it.
std::string WithoutClientDecoration(std::string_view text);

// ReadUserText for SQL. Its lines then end with LF, but within quotes every byte stays.
std::string ReadSqlFile(const fs::path& path, std::string_view what, SizeLimit limit = {});

}  // namespace mtbench
