#pragma once

#include "mtbench/trial/trial.h"

namespace mtbench {

// What a load feels of other work. It is timed alone first, and then beside that work.

// For a load that leads its phase, with `operations` beside it.
void ReportImpact(const Operations& operations, const Snapshot& alone, Result& result);
// The headline of such a row. Any other gets none.
void ConcludeImpact(const Row& row, Conclusions& conclusions);

enum class Bystander {
  kReader,  // Selects its row 50 times a second.
  kWriter,  // Updates it 1,000 times a second, and so meets even a short lock. It changes nothing.
};

// For other work that leads its phase: adds a light load on a table outside the catalog.
void AddBystander(Trial& trial, Phase& phase, Bystander kind = Bystander::kReader);
// The longest that it took, `when` being "before" or "during".
std::optional<double> LongestOfBystander(const Result& result, std::string_view when);

}  // namespace mtbench
