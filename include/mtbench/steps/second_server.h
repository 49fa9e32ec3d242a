#pragma once

#include <memory>

#include "mtbench/trial/trial.h"

namespace mtbench {

// Throwaway sandboxes beside a trial's server. Neither is started yet.

// As like that server as can be, and placing new tables as the catalog's are.
SandboxSettings SettingsBeside(Trial& trial);

std::unique_ptr<Sandbox> MakeEmptySandbox(Trial& trial, SandboxSettings settings);

// Stops the trial's sandbox, until the trial starts it again.
std::unique_ptr<Sandbox> CopySandbox(Trial& trial, SandboxSettings settings);

// Throws Failure unless the disk of such a sandbox has room for a copy of the catalog.
void RequireRoomBeside(Trial& trial, const SandboxSettings& settings);

}  // namespace mtbench
