#pragma once

#include <string>
#include <vector>

#include "mtbench/db/server_info.h"

namespace mtbench {

// The other servers that repeat this one's changes, kind by kind: "2 Galera peer(s)". Plain
// replicas show only to an account with the PROCESS privilege.
std::vector<std::string> DescribeFollowers(Connection& connection, const ServerInfo& server);

}  // namespace mtbench
