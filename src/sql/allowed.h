#pragma once

#include <optional>
#include <string>

#include "mtbench/sql/statement.h"

// The lists of what a user's SQL may do. Each check gives its objection, as words that complete
// "the statement", or nothing. Names of other schemas are looked for elsewhere.
namespace mtbench {

using Objection = std::optional<std::string>;

bool OpensTransaction(const Statement& statement);

// For a script's own SET: only user variables, and settings that say what its text means.
Objection CheckScriptSettings(const Statement& statement);

// For a statement of a workload: rows, transactions, and a few settings of its own session.
Objection CheckWorkloadStatement(const Statement& statement);

// For the statements inside a trigger, a routine or an event.
Objection CheckProgramBody(const Statement& statement, const Subject& subject);

// For any statement: no files, and no tables whose rows lie elsewhere.
Objection CheckStorage(const Statement& statement);

// The places of the names that follow ENGINE or TABLESPACE, as options of a table.
std::vector<size_t> FindTableOptions(const Statement& statement, std::string_view option);

}  // namespace mtbench
