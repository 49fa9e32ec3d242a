#pragma once

#include <optional>

#include "mtbench/cli/command_line.h"
#include "mtbench/db/endpoint.h"

namespace mtbench {

// The user's own server, from flags over option files over MYSQL_PWD; or nothing if none is named.
// Asks for the password if it was told to. Throws UsageError.
std::optional<Endpoint> ReadOwnServer(const CommandLine& line);

}  // namespace mtbench
