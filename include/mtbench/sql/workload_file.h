#pragma once

#include "mtbench/sql/script.h"

namespace mtbench {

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
  static constexpr size_t kMostTransactions = 100;

  // Throws UsageError, with all of its mistakes and their lines.
  static WorkloadFile Parse(std::string_view text, const CommentTest& runs);

  // Those that its statements need on the schema.
  std::vector<std::string> Privileges() const;
  bool Has(StatementRole role) const;
  // Whether a run may leave something behind, that a later one could run into.
  bool Writes() const;

  std::vector<WorkloadTransaction> transactions;
  std::vector<std::string> notes;  // About what is left out.
};

}  // namespace mtbench
