#pragma once

#include <string>
#include <vector>

#include "mtbench/workloads/table_by_table.h"

namespace mtbench {

// Claims the catalog and makes its missing schemas and tablespaces, then gives the phase that makes
// its missing tables. Call FinishCreation once that has run.
Phase BeginCreation(Bench& bench, const WalkOptions& options = {});
void FinishCreation(Bench& bench);

// All three steps, with a row called `phase_name`, and `observers` besides the usual ones.
Result& MeasureCreation(Bench& bench, const std::string& phase_name, const WalkOptions& options,
                        const Observers& observers = {});

// Makes whatever is missing of the catalog, outside the timing.
void BuildCatalog(Bench& bench);

}  // namespace mtbench
