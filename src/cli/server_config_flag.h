#pragma once

#include "cli/options.h"
#include "mtbench/flags/arguments.h"

namespace mtbench {

// Gives each case's sandbox the settings of --server-config, if that is given, and adds a warning
// for each server program that lists what differs from the file. Throws UsageError, or Refusal if
// the settings are too large for this machine.
void ApplyServerConfig(const Arguments& arguments, Options& options);

}  // namespace mtbench
