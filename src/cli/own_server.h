#pragma once

#include "cli/command_line.h"
#include "mtbench/db/connection.h"

namespace mtbench {

bool NamesServer(const Arguments& typed);

// The user's own server, from flags over option files over MYSQL_PWD; or nothing if none is named.
// Asks for the password if it was told to. Adds to `warnings`. Throws UsageError.
// If a mode starts a sandbox beside it, most flags for sandboxes may describe that one.
std::optional<Endpoint> ReadOwnServer(const CommandLine& line, bool has_spare_sandbox,
                                      std::vector<std::string>& warnings);

}  // namespace mtbench
