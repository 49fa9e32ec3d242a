#pragma once

#include <set>

#include "mtbench/db/server_info.h"
#include "mtbench/sql/statement.h"

namespace mtbench {

// What a statement may do, with the programs that it sets off. What is in doubt counts as done.
struct Effects {
  bool changes_session = false;
  bool writes = false;
  bool deletes = false;
  bool commits = false;  // Also within a transaction.
  // A CALL of a procedure that writes only between its one START TRANSACTION and its last COMMIT.
  bool is_one_transaction = false;
};

// Reads effects from the words of SQL, since the server does not tell them: its session tracker
// misses SELECT INTO @v, named locks and statements that fail, and on MySQL it fires on BEGIN. A
// wrong answer here costs accuracy at most, and guards nothing.
class EffectFinder {
 public:
  struct Program {
    ObjectKind kind;
    std::string name;  // For a trigger, that of its table.
    std::string body;  // Empty if the account may not see it.
  };

  // With the routines, views and triggers of a schema.
  static EffectFinder Read(Connection& connection, const std::string& schema);

  EffectFinder() = default;
  // `variables` tell a program's SET of the server's variables from one of its own.
  EffectFinder(const std::vector<Program>& programs, NamedValues variables);

  Effects Of(std::string_view sql) const;

 private:
  using Visited = std::set<const Program*>;

  Effects OfText(std::string_view sql) const;
  void Add(std::string_view sql, Effects& effects, Visited& visited) const;
  void AddPrograms(const Statement& statement, Effects& effects, Visited& visited) const;
  void AddWord(const Statement& statement, size_t at, Effects& effects) const;
  bool SetsServerVariable(const Statement& statement, size_t set) const;
  const Program* ProcedureAfter(const Statement& statement, size_t call) const;
  bool IsOneTransaction(const Program& procedure) const;

  std::multimap<std::string, Program> programs_;  // By their names in lower case.
  NamedValues variables_;
};

}  // namespace mtbench
