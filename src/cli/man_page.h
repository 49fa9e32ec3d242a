#pragma once

#include <string>

namespace mtbench {

// In roff.
std::string ManPage();

}  // namespace mtbench
