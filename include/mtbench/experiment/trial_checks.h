#pragma once

#include "mtbench/experiment/plan.h"

namespace mtbench {

// Throws Refusal with what is known to stand in a trial's way without asking its server. Pure.
void CheckProspect(const TrialOrder& order, bool force);

// Asks the server. Throws Refusal, or gives what to warn of. `catalog` is null for a case that
// needs none.
Findings CheckOnNode(const TrialOrder& order, Node& node, Catalog* catalog, bool force);

}  // namespace mtbench
