#pragma once

#include <optional>
#include <string_view>

#include "mtbench/trial/trial.h"

namespace mtbench {

enum class Bystander {
  kReader,  // Selects its row 50 times a second.
  kWriter,  // Updates it 1,000 times a second, and so meets even a short lock. It changes nothing.
};

// Adds another tenant to `phase`: one who uses the row of a table outside the catalog. It is first
// timed alone, and the phase's row gets both latencies.
void AddBystander(Trial& trial, Phase& phase, Bystander kind = Bystander::kReader);

// The longest that it took, `when` being "before" or "during".
std::optional<double> LongestOfBystander(const Result& result, std::string_view when);

}  // namespace mtbench
