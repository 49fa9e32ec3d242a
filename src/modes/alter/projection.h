#pragma once

#include "mtbench/results/result.h"

namespace mtbench {

// Gives a row the time that its change would take for a catalog of so many tables.
void Project(Result& result, uint64_t tables, double tables_per_second);

}  // namespace mtbench
