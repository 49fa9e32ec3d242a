#pragma once

#include "mtbench/catalog/traffic_mix.h"
#include "mtbench/steps/traffic.h"

namespace mtbench {

// For the trial's catalog, which must be built, and for its server. Throws Refusal.
TrafficMix MixOf(const Application& application, Trial& trial);

}  // namespace mtbench
