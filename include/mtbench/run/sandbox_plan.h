#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "mtbench/cli/plan.h"
#include "mtbench/sandbox/server_program.h"

namespace mtbench {

// How a case's sandbox will be set up. Working it out changes nothing.
struct SandboxPlan {
  // Throws Refusal if the folder holds another server's data, or if the catalog cannot fit.
  SandboxPlan(const Case& test, bool force);

  ServerProgram program;
  uint64_t page_size = 16384;
  Layout auto_layout = Layout::kFile;  // What --layout auto means for a new catalog.
  std::optional<std::string> note;     // Why it is denser than usual.
};

}  // namespace mtbench
