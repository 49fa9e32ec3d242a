#pragma once

#include <string>
#include <string_view>

#include "mtbench/flags/flag.h"

namespace mtbench {

// In any letter case, with dashes or underscores. Null if there is none.
const AnyFlag* FindFlag(std::string_view name);

// "did you mean --tables?", or nothing if no flag is near. `lead` stands before the name.
std::string SuggestFlag(std::string_view name, std::string_view lead);

}  // namespace mtbench
