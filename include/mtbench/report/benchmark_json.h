#pragma once

#include <map>
#include <string>
#include <vector>

#include "mtbench/observe/result.h"

namespace mtbench {

using Context = std::map<std::string, std::string>;

// The whole run so far, written by Google Benchmark's own reporter. That library keeps the context
// in a global, so a key keeps the value that it first had in this process.
std::string ToBenchmarkJson(const Context& context, const std::vector<CaseReport>& reports,
                            size_t repetitions);

}  // namespace mtbench
