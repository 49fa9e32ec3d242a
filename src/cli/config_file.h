#pragma once

#include <string>
#include <vector>

#include "mtbench/base/files.h"

namespace mtbench {

struct ConfigEntry {
  std::string key;  // With its section, if it has one: "section.key".
  std::vector<std::string> values;
};

// The entries of a TOML file, by their keys. Throws UsageError.
std::vector<ConfigEntry> ReadConfigFile(const fs::path& file);

}  // namespace mtbench
