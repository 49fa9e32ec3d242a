#pragma once

#include <string_view>
#include <vector>

#include "mtbench/catalog/preflight.h"
#include "mtbench/db/grants.h"

namespace mtbench {

// What the account lacks for `intent`, each with the statements that would grant it.
std::vector<Problem> FindMissingPrivileges(const Grants& grants, std::string_view current_user,
                                           const ServerInfo& server, const Intent& intent);

}  // namespace mtbench
