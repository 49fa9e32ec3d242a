#pragma once

#include <string>

#include "mtbench/steps/table_by_table.h"

namespace mtbench {

inline constexpr FindingKind kCreationPace{
    "creation_pace", "",
    "{operations} tables were created at {rate} a second; 1 in 100 took over {p99}."};

// Makes the catalog's missing tables, with a row called `phase_name` and `observers` besides the
// usual ones. The manifest, schemas and tablespaces come before the timing, and a check by the
// server after.
Result& MeasureCreation(Trial& trial, const std::string& phase_name, const WalkOptions& options,
                        const Observers& observers = {});

// Makes whatever is missing of the catalog, outside the timing.
void BuildCatalog(Trial& trial);

}  // namespace mtbench
