#pragma once

#include <string>
#include <vector>

#include "mtbench/server/sandbox_settings.h"

namespace mtbench {

// The bytes that a machine can give to a sandbox.
struct Capacity {
  uint64_t memory = 0;
  uint64_t disk = 0;
};

// Says which sizes of --server-config were meant for a larger machine, and how to override each.
// A size that a flag sets is the user's own choice. Pure.
std::vector<std::string> ExplainOversize(const SandboxSettings& settings, const Dialect& dialect,
                                         const Capacity& capacity);

}  // namespace mtbench
