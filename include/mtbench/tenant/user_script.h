#pragma once

#include "mtbench/db/client.h"
#include "mtbench/db/dialect.h"
#include "mtbench/sql/script_source.h"

namespace mtbench {

// A schema that is there only for trying scripts out.
struct ScratchSchema {
  Endpoint server;  // With the login for whatever runs there.
  Endpoint admin;
  Dialect dialect;
  std::string schema;
  std::optional<fs::path> folder{};  // The schema's, if this machine shows it.
  // Called while a script runs, with how many of its bytes are done. It may throw.
  std::function<void(uint64_t done, uint64_t all)> watch{};
};

// A user's SQL for one schema, checked as far as it can be without a server. Immutable.
class UserScript {
 public:
  using AfterEach = std::function<void(const ScriptStatement&, Connection& session)>;

  // What its INSERTs seem to add to one table.
  struct AddedRows {
    uint64_t count = 0;
    uint64_t bytes = 0;
  };

  // `origin` names it in messages. It may source the files below `folder`. Throws UsageError.
  UserScript(std::string text, const std::string& origin, ScriptUse use,
             const std::optional<fs::path>& folder = {});
  // One for each schema of a tenant's file or folder. Throws UsageError.
  static std::vector<UserScript> OfTenants(const fs::path& path);

  const std::string& origin() const { return origin_; }
  ScriptUse use() const { return use_; }
  const OwnSchema& schema() const { return schema_; }
  // What any server might get of it, and what was left out. A tenant's INSERTs are not in it.
  const AdaptedScript& preview() const { return preview_; }
  const std::map<std::string, AddedRows>& added_rows() const { return added_rows_; }
  uint64_t bytes() const { return bytes_; }
  // The same for scripts that differ only in comments and white space.
  const std::string& digest() const { return digest_; }

  // Runs it in a session of its own that starts as the mysql client's would. With `engine`, all its
  // tables have that. Throws Refusal, with the line, for a statement that the server rejects.
  void Run(const ScratchSchema& scratch, const std::optional<std::string>& engine = {},
           const AfterEach& after_each = {}) const;

 private:
  UserScript(ScriptSource source, std::string origin, ScriptUse use, OwnSchema schema)
      : source_(std::move(source)),
        origin_(std::move(origin)),
        use_(use),
        schema_(std::move(schema)) {}

  static std::vector<UserScript> Scan(const std::function<ScriptSource()>& open,
                                      const std::string& origin, ScriptUse use);
  void Note(const ScriptStatement& source, std::string sql);

  ScriptSource source_;
  std::string origin_;
  ScriptUse use_;
  OwnSchema schema_;
  AdaptedScript preview_;
  std::map<std::string, AddedRows> added_rows_;
  uint64_t bytes_ = 0;
  std::string digest_;
};

using SharedScript = std::shared_ptr<const UserScript>;

// Notes about a file, each with its name in front.
Strings InFile(const std::string& origin, Strings notes);

// Makes a session like the mysql client's; and like mtbench's again, after a user's statements.
inline constexpr std::string_view kEnterClientSession = "SET sql_mode=@@GLOBAL.sql_mode";
std::string LeaveClientSession();

// Any account may call a function that somebody has loaded into the server, and it can do anything.
class LoadedFunctions {
 public:
  LoadedFunctions() = default;  // None.
  explicit LoadedFunctions(Connection& admin);

  std::optional<std::string> CalledIn(std::string_view sql) const;
  // Throws Refusal, with the line, if it calls one.
  void RefuseIn(const ScriptStatement& source, const std::string& origin) const;

 private:
  std::set<std::string> names_;
};

// A user's workload file, checked as far as it can be without a server. Immutable.
class WorkloadScript {
 public:
  // `origin` names it in messages. Throws UsageError.
  WorkloadScript(std::string text, std::string origin);

  const std::string& text() const { return text_; }
  const std::string& origin() const { return origin_; }
  // What any server might get of it, and what was left out.
  const WorkloadFile& preview() const { return preview_; }

  // What this server gets of it. Throws Refusal if it calls a function that was loaded there.
  WorkloadFile For(Connection& admin, const Dialect& dialect) const;

 private:
  WorkloadFile Parsed(const CommentTest& runs) const;

  std::string text_;
  std::string origin_;
  WorkloadFile preview_;
};

// Sends a user's SQL on a client that has the tenant login. With a binary log, a server lets only
// an administrator make or drop a trigger or a function. That runs none of its body, so the
// administrator does it then: in the session's schema, and with the tenant's account as definer.
// Borrows the client. For one thread.
class TenantSession {
 public:
  TenantSession(Client& client, Endpoint admin) : client_(client), admin_login_(std::move(admin)) {}

  // As those of Client. They allocate nothing, unless the statement fails.
  void Run(std::string_view sql) { RunUnless(std::nullopt, sql); }
  bool RunUnless(std::optional<ErrorKind> expected, std::string_view sql);

  Client& client() { return client_; }
  // For mtbench's own statements. It logs in when it is first needed.
  Client& admin();

 private:
  // Nothing if `sql` neither makes nor drops a trigger or a function.
  std::optional<std::string> ReadyAdminFor(std::string_view sql);

  Client& client_;
  Endpoint admin_login_;
  std::shared_ptr<Client> admin_;
};

}  // namespace mtbench
