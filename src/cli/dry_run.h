#pragma once

#include <string>

#include "cli/options.h"

namespace mtbench {

// What the run would do, with sample SQL. Starts no sandbox, and only reads from a user's server.
std::string DescribeDryRun(const Options& options);

}  // namespace mtbench
