#pragma once

#include <span>
#include <string>

#include "mtbench/flags/arguments.h"

namespace mtbench {

struct CommandLine {
  std::string program;
  Arguments arguments;  // From the command line, over those from --config.
  bool asks_for_password = false;
  std::string redacted;  // As typed, for a shell, without its secrets.
};

// Throws UsageError. Overwrites secrets in `argv`, so that they leave the process list.
CommandLine ReadCommandLine(std::span<char*> argv);

}  // namespace mtbench
