#pragma once

#include <optional>
#include <string>
#include <vector>

#include "mtbench/sql/script.h"
#include "mtbench/sql/statement.h"

namespace mtbench {

// What a user's script is for.
enum class ScriptUse {
  kTenant,     // It makes a whole schema.
  kTable,      // Only what shapes its one table is taken.
  kMigration,  // It changes a schema that is there.
  kWorkload,   // It reads and changes rows, and nothing of it may be left out.
};

// A statement that stays within the schema that is the current one when it runs.
struct ConfinedStatement {
  size_t line = 0;
  std::string sql;  // In the form that SqlTemplate reads.
  bool is_setting = false;
  // Only the server can tell whether one of these is a table of another schema after all, and
  // whether a function is one that somebody has loaded into it.
  std::vector<std::pair<std::string, std::string>> dotted_columns{};
  std::vector<std::string> functions{};
  // The quotes that stand after a backslash in it. Under some sql_modes it means something else.
  std::string escaped_quotes{};
};

struct ConfinedScript {
  std::vector<ConfinedStatement> statements;
  std::vector<std::string> notes;  // About what is left out, or changed.
};

// Goes by lists of what is allowed. The script's own schema becomes {schema}, DEFINERs and
// tablespaces go, events are disabled, and all tables get `engine` if that is given. What makes no
// part of a schema is left out. Throws UsageError, with the line, for anything else.
ConfinedScript Confine(const std::vector<ScriptStatement>& script, ScriptUse use,
                       const std::optional<std::string>& engine = std::nullopt);

// Whether an engine is known to keep a table's rows in that table's own files.
bool IsSelfContainedEngine(std::string_view engine);

}  // namespace mtbench
