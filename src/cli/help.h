#pragma once

#include <string>

namespace mtbench {

std::string HelpText();
std::string VersionText();

}  // namespace mtbench
