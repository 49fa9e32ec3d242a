#pragma once

#include "mtbench/steps/walk.h"

namespace mtbench {

// Makes the catalog's missing tables, with a row called `phase_name` and `observers` besides the
// usual ones. The manifest, schemas and tablespaces come before the timing, and a check by the
// server after; but a tenant is timed whole. No rows are generated.
Result& MeasureCreation(Trial& trial, const std::string& phase_name, const WalkOptions& options,
                        const Observers& observers = {});

// The headline of such a row.
void ConcludeCreation(const Row& row, Conclusions& conclusions);

// Gives the schemas whose mark is a collation their proper one, so that a user's SQL does not
// inherit the mark. The manifest then says that mtbench made them.
void TradeMarksForRecords(Trial& trial);

// Makes whatever is missing of the catalog and its rows, outside the timing.
void BuildCatalog(Trial& trial);

}  // namespace mtbench
