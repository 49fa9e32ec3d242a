#pragma once

#include "mtbench/flags/flags.h"

namespace mtbench {

// One value of --mode: a mode, or the checkup.
struct Topic {
  std::string_view name;
  std::string_view summary;
  std::vector<const AnyFlag*> flags;  // Beyond those that every mode takes.
};

std::vector<std::string> TopicNames();
// Throws UsageError, with the nearest name.
Topic FindTopic(const std::string& name);

std::string TermOf(const AnyFlag& flag);  // "-h, --host HOST"

// Without modes, an overview; with them, every flag that they take. Not yet wrapped. Throws
// UsageError for a mode that does not exist.
std::string HelpText(const std::vector<std::string>& modes);
std::string VersionText();

// A line for each flag: its name, and then its values if they are few.
std::string CompletionText();

// In roff.
std::string ManPage();

}  // namespace mtbench
