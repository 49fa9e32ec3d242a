#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "mtbench/base/files.h"
#include "mtbench/db/connection.h"
#include "mtbench/db/dialect.h"
#include "mtbench/sql/adaptation.h"

namespace mtbench {

// A schema that is there only for trying scripts out.
struct Workbench {
  Endpoint server;  // With the login for whatever runs there.
  Endpoint admin;
  Dialect dialect;
  std::string schema;
  std::optional<fs::path> folder;  // The schema's, if this machine shows it.
};

// A user's SQL, checked as far as it can be without a server. Immutable.
class UserScript {
 public:
  using AfterEach = std::function<void(const ScriptStatement&, Connection& session)>;

  // `origin` names it in messages. Its `source` commands may read the files below `folder`. Throws
  // UsageError.
  UserScript(std::string text, std::string origin, ScriptUse use,
             const std::optional<fs::path>& folder = {});

  const std::string& origin() const { return origin_; }
  ScriptUse use() const { return use_; }
  // What any server might get of it, and what was left out.
  const AdaptedScript& preview() const { return preview_; }
  // The same for scripts that differ only in comments and white space.
  const std::string& digest() const { return digest_; }

  // Runs it in a session of its own that starts as the mysql client's would. With `engine`, all its
  // tables have that. Throws Refusal, with the line, for a statement that the server rejects.
  void Run(const Workbench& bench, const std::optional<std::string>& engine = {},
           const AfterEach& after_each = {}) const;

 private:
  std::string_view ReadSource(const std::string& name, const fs::path& folder);
  AdaptedScript Adapted(const CommentTest& runs, const SourceReader& read_source,
                        const std::optional<std::string>& engine) const;

  std::string text_;
  std::map<std::string, std::string> sources_;  // By the names that the script gives them.
  size_t sourced_bytes_ = 0;                    // A file counts each time that it is sourced.
  std::string origin_;
  ScriptUse use_;
  AdaptedScript preview_;
  std::string digest_;
};

// Notes about a file, each with its name in front.
std::vector<std::string> InFile(const std::string& origin, std::vector<std::string> notes);

// Any account may call a function that somebody has loaded into the server, and it can do anything.
// Throws Refusal, with the line, if one of the statements names one that `admin` can see.
void RefuseLoadedFunctions(Connection& admin, const std::vector<ScriptStatement>& statements,
                           const std::string& origin);

// Makes a session like the mysql client's; and like mtbench's again, after a user's statements.
inline constexpr std::string_view kEnterClientSession = "SET sql_mode=@@GLOBAL.sql_mode";
std::string LeaveClientSession();

}  // namespace mtbench
