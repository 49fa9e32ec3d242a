#pragma once

#include <string>
#include <vector>

#include "cli/combinations.h"
#include "cli/schema_file.h"
#include "mtbench/experiment/case.h"

namespace mtbench {

// Reads the flags that can differ from case to case. Adds to `warnings`. Throws UsageError.
Case MakeCase(const Combination& combination, const SchemaFile& file,
              std::vector<std::string>& warnings);

}  // namespace mtbench
