#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "mtbench/base/process.h"

namespace mtbench {

// Unwinding a long capture with DWARF takes minutes.
inline constexpr std::chrono::minutes kPatienceForTool(30);
// For a tool to start or to obey, on a loaded machine. The tools give up on a stuck bpftrace or
// perf after 10 s.
inline constexpr std::chrono::seconds kPatienceForAnswer(60);

// For a script of tools/: beside the program as `mtbench-NAME` once installed, or in the source
// tree. Throws Refusal if the script is in neither place.
Command ToolCommand(std::string_view name, const std::vector<std::string>& arguments);

// A file of bench/tenants/, in the installation or in the source tree. Throws Refusal.
fs::path FindExample(std::string_view name);

// Runs a tool to its end. Gives its complaint if it failed, and nothing if it did not.
std::optional<std::string> RunHelperTool(std::string_view name,
                                         const std::vector<std::string>& arguments);

}  // namespace mtbench
