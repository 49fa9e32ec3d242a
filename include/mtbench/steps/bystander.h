#pragma once

#include <optional>
#include <string_view>

#include "mtbench/trial/trial.h"

namespace mtbench {

// Adds another tenant to `phase`: one who selects the row of a table outside the catalog 50 times a
// second. It is first timed alone for two seconds, and the phase's row gets both latencies.
void AddBystander(Trial& trial, Phase& phase);

// The longest that it took, `when` being "before" or "during".
std::optional<double> LongestOfBystander(const Result& result, std::string_view when);

}  // namespace mtbench
