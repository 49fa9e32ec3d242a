#pragma once

#include "cli/option_file.h"
#include "mtbench/db/endpoint.h"
#include "mtbench/flags/arguments.h"

namespace mtbench {

// Fills in the TLS of `endpoint`. `merged` has the flags that were `typed`, and the keys of the
// same names from the `files`. Throws UsageError.
void ChooseTls(const Arguments& typed, const Arguments& merged, const OptionFiles& files,
               Endpoint& endpoint);

}  // namespace mtbench
