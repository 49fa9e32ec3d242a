#pragma once

#include <span>

#include "mtbench/flags/flags.h"

namespace mtbench {

// "did you mean --tables?", or nothing if no flag is near. `lead` stands before the name.
std::string SuggestFlag(std::string_view name, std::string_view lead);

struct CommandLine {
  std::string program;
  Arguments arguments;  // From the command line, over those from --config.
  bool asks_for_password = false;
  std::string redacted;  // As typed, for a shell, without its secrets.
};

// Throws UsageError. Overwrites secrets in `argv`, so that they leave the process list.
CommandLine ReadCommandLine(std::span<char*> argv);

}  // namespace mtbench
