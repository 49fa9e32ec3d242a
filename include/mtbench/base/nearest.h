#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace mtbench {

// The name that was most likely meant by a word that is none. Nothing if all are far from it.
std::optional<std::string> Nearest(std::string_view word, const std::vector<std::string>& names);

}  // namespace mtbench
