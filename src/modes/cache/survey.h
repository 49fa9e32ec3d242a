#pragma once

#include "mtbench/steps/row_access.h"

namespace mtbench {

// One run of the mode: first the curve, then the costs from a few loads that take turns.
void SurveyCaches(Trial& trial, const RowAccess& access, Duration time_per_point);

}  // namespace mtbench
