#pragma once

#include <string>
#include <vector>

#include "mtbench/workloads/table_by_table.h"

namespace mtbench {

// Makes the catalog's missing tables, with a row called `phase_name` and `observers` besides the
// usual ones. The manifest, schemas and tablespaces come before the timing, and a check by the
// server after.
Result& MeasureCreation(Bench& bench, const std::string& phase_name, const WalkOptions& options,
                        const Observers& observers = {});

// Makes whatever is missing of the catalog, outside the timing.
void BuildCatalog(Bench& bench);

}  // namespace mtbench
