#pragma once

#include <string>
#include <vector>

#include "mtbench/db/server_info.h"

namespace mtbench {

// The other servers that repeat this one's changes, kind by kind: "2 Galera peer(s)". A kind that
// this account can neither see nor rule out is listed too.
std::vector<std::string> DescribeFollowers(Connection& connection, const ServerInfo& server);

}  // namespace mtbench
