#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "mtbench/server/server_vocabulary.h"

namespace mtbench {

// What becomes of an option that was written for a production server.
struct Confined {
  std::optional<std::string> option;  // What the sandbox gets: NAME=VALUE or NAME.
  std::string_view change{};          // How and why that differs. Empty if it does not.
};

// Keeps the option from making a sandbox write, listen or connect outside its folder, or lock
// mtbench out. Pure.
Confined Confine(const KnownOption& known, const std::optional<std::string>& value);

}  // namespace mtbench
