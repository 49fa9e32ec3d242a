#pragma once

#include "mtbench/sql/script.h"

namespace mtbench {

// What a user's script is for.
enum class ScriptUse {
  kTenant,  // It makes a whole schema. What is about the rest of the server is left out.
  kTable,   // Only what shapes its one table is taken.
  kTimed,   // A migration or a workload. It is measured, so nothing of it may be left out.
};

struct AdaptedScript {
  std::vector<ScriptStatement> statements;  // Their SQL is in the form that SqlTemplate reads.
  std::vector<std::string> notes;           // About what is left out, or changed.
};

// Fits a script to any tenant: its own schema becomes {schema}, DEFINERs and tablespaces go, events
// are disabled, and all tables get `engine` if that is given. What plainly cannot work in a tenant
// goes to `mistakes`. That is a courtesy, and no guard: the login that runs it is the boundary.
AdaptedScript Adapt(const std::vector<ScriptStatement>& script, ScriptUse use, Mistakes& mistakes,
                    const std::optional<std::string>& engine = std::nullopt);

// How a CREATE TABLE for this schema leads outside, if it does: "names a.b, in another schema".
std::optional<std::string> ObjectToTable(std::string_view sql, std::string_view schema);

// Whether it is one of the server's own schemas, in which an account sees only what is its own.
bool IsOpenToAll(std::string_view schema);

}  // namespace mtbench
