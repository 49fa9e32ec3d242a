#pragma once

#include <span>

namespace mtbench {

// Does what a command line asks for, or as one of several ranks its part of that. Prints any error,
// and gives the exit status. Overwrites the secrets in `argv`.
int RunCommandLine(std::span<char*> argv);

}  // namespace mtbench
