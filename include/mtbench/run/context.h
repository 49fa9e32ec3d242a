#pragma once

#include <map>
#include <string>

#include "mtbench/cli/plan.h"
#include "mtbench/workloads/bench.h"

namespace mtbench {

// What bears on a case's figures besides the names of its rows: client, server, settings and disk.
std::map<std::string, std::string> DescribeClient(const Plan& plan);
std::map<std::string, std::string> DescribeServer(const Case& test, Bench& bench);

// The server and the durability settings in force, for the summary.
std::vector<Finding> ServerFindings(const Case& test, Bench& bench);

}  // namespace mtbench
