#pragma once

#include <set>

#include "mtbench/base/text_file.h"
#include "mtbench/base/units.h"
#include "mtbench/sql/statement.h"

namespace mtbench {

struct ScriptStatement {
  // For messages: "line 7", or "line 2 (more.sql, line 7)".
  std::string Place() const {
    if (!file.empty()) return fmt::format("{}, line {}", file, line);
    return fmt::format("line {}{}", line, sourced.empty() ? "" : " (" + sourced + ")");
  }

  bool operator==(const ScriptStatement&) const = default;

  size_t line = 0;  // Of its first word, or of the `source` command that leads to it.
  std::string sql;
  std::string sourced{};  // The other file and the line there, if it is from one.
  std::string file{};     // If the script is a folder of them.
  // A ScriptSource sets apart what follows VALUES, if that is only literals. No template reads
  // this.
  std::string rows{};
  uint64_t row_count = 0;
};

using StatementSink = std::function<void(ScriptStatement)>;

// All that is wrong with a user's file, so that one run can name it all.
class Mistakes {
 public:
  void Add(size_t line, std::string_view text) {
    AddAsItIs(line, fmt::format("line {}: {}", line, text));
  }
  void AddAsItIs(size_t line, std::string text) { by_line_.emplace(line, std::move(text)); }
  bool empty() const { return by_line_.empty(); }
  size_t size() const { return by_line_.size(); }
  std::string Text() const;  // In the order of their lines.

 private:
  std::set<std::pair<size_t, std::string>> by_line_;
};

// Whether a server runs the inside of /*!50100 ... */, or with `mariadb_only` of /*M!100100 ... */.
using CommentTest = std::function<bool(int version, bool mariadb_only)>;

// For a look at a script before its server is known: what any server might run.
bool AnyServerRuns(int version, bool mariadb_only);

inline constexpr uint64_t kLongestStatement = 256 * kMiB;

struct SplitOptions {
  // Gives the file that a `source` command names. Throws UsageError.
  std::function<Blocks(const std::string& name)> read_source{};
  std::string delimiter = ";";
  bool is_dump = false;  // If so, it is an error if a tool has begun it and not ended it.
};

// Splits a script as the mysql client does, with DELIMITER and `source`. Comments go, optimizer
// hints stay, and versioned comments are opened or dropped. Lines then end with LF, but within
// quotes every byte stays. Throws UsageError for what is left open or too long, and for the
// client's other commands.
void SplitScript(Blocks text, const CommentTest& runs, const StatementSink& take,
                 const SplitOptions& options = {});
std::vector<ScriptStatement> SplitScript(std::string_view text, const CommentTest& runs);

// Under another DELIMITER, the client sends several statements as one. A body takes the rest.
void OneByOne(ScriptStatement statement, const StatementSink& take);

// If `text` is what the mysql client prints for SHOW CREATE TABLE, the statement in it.
std::string WithoutClientDecoration(std::string_view text);

// Its lines then end with LF, but within quotes every byte stays.
std::string WithSqlLineEnds(const std::string& text);
// ReadUserText, and then that.
std::string ReadSqlFile(const fs::path& path, std::string_view what, SizeLimit limit = {});

// What a user's script is for.
enum class ScriptUse {
  kTenant,  // It makes a whole schema. What is about the rest of the server is left out.
  kTable,   // Only what shapes its one table is taken.
  kTimed,   // A migration or a workload. It is measured, so nothing of it may be left out.
};

struct AdaptedScript {
  std::vector<ScriptStatement> statements;  // Their SQL is in the form that SqlTemplate reads.
  Strings notes;                            // About what is left out, or changed.
};

// The name that a script has for a schema that it makes.
struct OwnSchema {
  bool Is(std::string_view other) const { return EqualsIgnoreCase(name, other); }

  std::string name;             // Empty if it has none.
  bool is_guessed = false;      // No USE or CREATE DATABASE names it.
  bool is_one_of_many = false;  // What follows a USE of another is then no part of it.
};

// At least one. A tenant's script has several if it makes tables after a USE of each; `notes` then
// get those that are left out. It needs only the statements that add no rows.
std::vector<OwnSchema> FindOwnSchemas(const std::vector<ScriptStatement>& script, ScriptUse use,
                                      Strings& notes);

// Fits a script to any tenant: its own schema becomes {schema}, DEFINERs and tablespaces go, events
// are disabled, and all tables get `engine` if that is given.
class Adapter {
 public:
  Adapter(OwnSchema own, ScriptUse use, std::optional<std::string> engine = {});

  // Of the script's next statement, without its `rows`. Nothing if it is left out. What plainly
  // cannot work in a tenant goes to `mistakes`. That is a courtesy, and no guard: the login that
  // runs it is the boundary.
  std::optional<std::string> Fit(const ScriptStatement& source, Mistakes& mistakes);

  const Strings& notes() const { return notes_; }

 private:
  using Sql = std::optional<std::string>;

  Sql FitOrThrow(const ScriptStatement& source);
  Sql ForSchema(const Statement& statement, const Subject& subject);
  Sql Within(Statement& statement, const std::optional<Subject>& subject);
  std::optional<std::string> RenameOwnSchema(Statement& statement,
                                             const std::optional<Subject>& subject) const;
  void PlaceTables(Statement& statement) const;
  void Note(const Statement& statement, std::string_view remark);
  Sql LeaveOut(const Statement& statement, std::string_view reason);

  OwnSchema own_;
  ScriptUse use_;
  std::optional<std::string> engine_;
  const ScriptStatement* source_ = nullptr;
  bool is_elsewhere_ = false;  // Whether the last USE was of another schema.
  Strings notes_;
};

// The same for a whole script, of one schema.
AdaptedScript Adapt(const std::vector<ScriptStatement>& script, ScriptUse use, Mistakes& mistakes);

// How a CREATE TABLE for this schema leads outside, if it does: "names a.b, in another schema".
std::optional<std::string> ObjectToTable(std::string_view sql, std::string_view schema);

// Whether it is one of the server's own schemas, in which an account sees only what is its own.
bool IsOpenToAll(std::string_view schema);

// A value that is drawn anew for each run of a transaction.
struct Draw {
  enum class Kind { kKey, kInteger, kText, kUnique };

  Kind kind = Kind::kUnique;
  size_t line = 0;
  std::string text{};   // As it was written.
  std::string table{};  // Of a key.
  int64_t least = 0;
  int64_t most = 0;  // Of a text, its length.
};

// What a statement is to its transaction.
enum class StatementRole {
  kReads,
  kChanges,  // Rows that it looks for.
  kAdds,     // Or may, as a function does.
  kCalls,    // A procedure, dynamic SQL or DDL: it may commit, and does not tell what it changed.
  kSetting,  // Or a savepoint.
  kPresets,  // The transaction that follows it.
  kBegins,
  kEnds,
};

StatementRole RoleInTransaction(const Statement& statement);

struct WorkloadStatement {
  // SQL in the form that SqlTemplate reads, and the draw whose value follows it.
  struct Part {
    std::string sql;
    std::optional<size_t> draw;
  };

  ScriptStatement source;
  StatementRole role = StatementRole::kReads;
  std::vector<Part> parts{};
  bool names_table = false;  // With {table}.
};

struct WorkloadTransaction {
  std::string name;
  double weight = 1;
  size_t line = 0;
  std::vector<Draw> draws{};
  std::vector<WorkloadStatement> statements{};
};

// An application's transactions, for any tenant. docs/modes/traffic.md has the format.
struct WorkloadFile {
  static constexpr size_t kMostTransactions = 10'000;
  static constexpr size_t kMostBytes = 64 * kMiB;

  // Throws UsageError, with all of its mistakes and their lines.
  static WorkloadFile Parse(std::string_view text, const CommentTest& runs);

  std::vector<ScriptStatement> Sources() const;  // Of all its statements.

  // Those that its statements need on the schema.
  Strings Privileges() const;
  bool Has(StatementRole role) const;
  // Whether a run may leave something behind, that a later one could run into.
  bool Writes() const;

  std::vector<WorkloadTransaction> transactions;
  Strings notes;  // About what is left out.
};

}  // namespace mtbench
