#pragma once

#include "mtbench/catalog/traffic_mix.h"
#include "mtbench/steps/load.h"

namespace mtbench {

// For the trial's catalog, which must be built, and for its server. Throws Refusal.
TrafficMix MixOf(const Workload& workload, Trial& trial);

}  // namespace mtbench
