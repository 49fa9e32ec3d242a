#pragma once

#include "cli/options.h"

namespace mtbench {

// A line for each case.
std::string ListCases(const Options& options);

// Leaves the cases in whose names the POSIX extended `pattern` is found, or after a minus sign the
// others. The two cases of a pair stay or go together. Throws UsageError if none is left.
void FilterCases(const std::string& pattern, Options& options);

// What the run would do, with sample SQL. Starts no sandbox, and only reads from a user's server.
std::string DescribeDryRun(const Options& options);

}  // namespace mtbench
