#pragma once

#include <optional>

#include "mtbench/base/disk.h"
#include "mtbench/server/sandbox_folder.h"
#include "mtbench/server/server_program.h"

namespace mtbench {

// What can be known of a sandbox without making or starting it.
struct SandboxSurvey {
  // Throws Refusal if a program is missing, or if the folder holds another kind of server's data.
  explicit SandboxSurvey(const SandboxSettings& settings);

  std::optional<SandboxRecord> record;  // If it exists.
  ServerProgram program;
  DiskSpace room;  // For tables, besides what the server itself takes.
};

}  // namespace mtbench
