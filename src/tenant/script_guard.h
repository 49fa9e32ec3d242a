#pragma once

#include <optional>
#include <set>
#include <string>

#include "mtbench/db/connection.h"
#include "mtbench/sql/confinement.h"

namespace mtbench {

// The part of confining a script that takes the server: whether that reads a statement as mtbench
// did, and what the statement's names mean there. Borrows the script's session.
class ScriptGuard {
 public:
  explicit ScriptGuard(Connection& session);

  // Why the statement must not run, and what to do about it.
  std::optional<std::string> Check(const ConfinedStatement& statement);
  void NoteDone(const ConfinedStatement& statement);

 private:
  void ReadSettings();
  std::optional<std::string> CheckReading(const ConfinedStatement& statement) const;
  std::optional<std::string> CheckNames(const ConfinedStatement& statement);

  Connection& session_;
  std::string sql_mode_;
  std::string character_set_;
  std::string engine_;
  std::set<std::string> loaded_functions_;
  std::set<std::pair<std::string, std::string>> checked_names_;
};

}  // namespace mtbench
