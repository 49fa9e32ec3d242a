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

  // For tables, besides what a server with these settings takes itself.
  DiskSpace RoomWith(const SandboxSettings& settings) const;

  std::optional<SandboxRecord> record;  // If it exists.
  ServerProgram program;
  DiskSpace usable;
};

// What the redo log of a kept sandbox takes now. A new log of any size replaces it.
uint64_t KeptRedoBytes(const SandboxSettings& settings);

}  // namespace mtbench
