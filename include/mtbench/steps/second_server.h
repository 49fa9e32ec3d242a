#pragma once

#include <memory>

#include "mtbench/trial/trial.h"

namespace mtbench {

// For a throwaway sandbox beside a trial's server: as like that as can be, and placing new tables
// as the catalog's are.
SandboxSettings SettingsBeside(Trial& trial);

// It is not started yet.
std::unique_ptr<Sandbox> MakeEmptySandbox(Trial& trial, SandboxSettings settings);

// Throws Failure unless the disk of such a sandbox has room for a copy of the catalog.
void RequireRoomBeside(Trial& trial, const SandboxSettings& settings);

}  // namespace mtbench
