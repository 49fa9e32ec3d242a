#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "mtbench/base/files.h"
#include "mtbench/db/connection.h"
#include "mtbench/db/dialect.h"
#include "mtbench/sql/confinement.h"

namespace mtbench {

// A schema that is there only for trying scripts out.
struct Workbench {
  Endpoint server;
  Dialect dialect;
  std::string schema;
  std::optional<fs::path> folder;  // The schema's, if this machine shows it.
};

// A user's SQL, checked as far as it can be without a server. Immutable.
class UserScript {
 public:
  // `origin` names it in messages. Throws UsageError.
  UserScript(std::string text, std::string origin, ScriptUse use);

  const std::string& origin() const { return origin_; }
  ScriptUse use() const { return use_; }
  // What any server might get of it, and what was left out.
  const ConfinedScript& preview() const { return preview_; }
  // The same for scripts that differ only in comments and white space.
  const std::string& digest() const { return digest_; }

  // What this server gets of it. With `engine`, all its tables have that.
  ConfinedScript For(const Dialect& dialect, const std::optional<std::string>& engine = {}) const;

  // Runs it in a session of its own that starts as the mysql client's would. Throws
  // Refusal, with the line, for a statement that the server rejects or that could reach outside.
  // Calls `after_each` between the statements, and at the end.
  void Run(const Workbench& bench, const std::optional<std::string>& engine = {},
           const std::function<void(const ConfinedStatement&)>& after_each = {}) const;

 private:
  ConfinedScript Confined(const CommentTest& runs, const std::optional<std::string>& engine) const;

  std::string text_;
  std::string origin_;
  ScriptUse use_;
  ConfinedScript preview_;
  std::string digest_;
};

// Makes a session like the mysql client's; and like mtbench's again, after a user's statements.
inline constexpr std::string_view kEnterClientSession = "SET sql_mode=@@GLOBAL.sql_mode";
std::string LeaveClientSession();

}  // namespace mtbench
