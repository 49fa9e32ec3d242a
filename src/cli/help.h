#pragma once

#include <string>
#include <vector>

namespace mtbench {

// Without modes, an overview; with them, every flag that they take. Not yet wrapped. Throws
// UsageError for a mode that does not exist.
std::string HelpText(const std::vector<std::string>& modes);
std::string VersionText();

// A line for each flag: its name, and then its values if they are few.
std::string CompletionText();

}  // namespace mtbench
