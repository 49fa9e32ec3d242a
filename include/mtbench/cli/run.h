#pragma once

#include <span>

namespace mtbench {

// Does what a command line asks for. Throws an Error, with its exit status, if that fails.
// Overwrites the secrets in `argv`.
void RunCommandLine(std::span<char*> argv);

}  // namespace mtbench
