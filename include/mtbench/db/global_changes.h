#pragma once

#include "mtbench/db/connection.h"

namespace mtbench {

// A change to a server's global state, as data.
struct GlobalChange {
  // As text, and back. Nothing unless it is a change of a kind that mtbench makes: the text comes
  // from a server, where others may have written it.
  std::string ToLine() const;
  static std::optional<GlobalChange> FromLine(std::string_view line);

  std::string SqlFor(uint64_t value) const;
  // What a run reserves for it: the variable, or "performance_schema".
  std::string setting() const;

  std::string target;  // A variable, or TABLE.COLUMN of performance_schema.
  uint64_t before = 0;
  uint64_t after = 0;
  Strings rows{};  // Of that table, by name.
};

// The schema in which a run keeps its changes for as long as they are in force.
std::string UndoSchemaOf(std::string_view prefix);

// Every change to a server's global state goes through here, and is undone in reverse order.
// Borrows the connection, and is not thread-safe.
class GlobalChanges {
 public:
  using Warn = std::function<void(const std::string&)>;

  GlobalChanges(Connection& connection, bool allowed)
      : connection_(connection), allowed_(allowed) {}

  bool allowed() const { return allowed_; }
  size_t count() const { return changes_.size(); }

  // For a server that outlives the run. Undoes what killed runs have left changed, and from now on
  // records each change under this prefix before it is made.
  void RecoverAndRecord(std::string_view prefix, Warn warn);

  // Whether changes are allowed, and no other mtbench is changing `setting`. If so, none can for as
  // long as the connection lives: it would take this run's value for the one to put back.
  bool Reserve(std::string_view setting);

  // Both throw Refusal unless the setting can be reserved.
  void Apply(const GlobalChange& change);
  void Set(std::string_view variable, uint64_t value);

  // Undoes all but the first `keep` changes, on a new connection if the old one is lost. Throws a
  // Failure that lists the statements to run by hand if the server does not take them.
  void Undo(size_t keep = 0);

 private:
  void ReserveOrRefuse(std::string_view setting);
  void Record(Connection& connection, const std::string& setting);

  Connection& connection_;
  bool allowed_;
  std::vector<GlobalChange> changes_;
  std::string undo_schema_;  // Empty if no record is kept.
  Warn warn_;
};

}  // namespace mtbench
