#pragma once

#include "mtbench/experiment/case.h"

namespace mtbench {

// What bears on a trial's figures besides the names of its rows: server, settings and disk.
Context DescribeServer(const ResolvedCase& test, Node& node);

// The server and the durability settings in force, for the summary.
Findings ServerFindings(const ResolvedCase& test, Node& node);

}  // namespace mtbench
