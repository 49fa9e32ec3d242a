#pragma once

#include <nlohmann/json_fwd.hpp>

#include "mtbench/results/result.h"

namespace mtbench {

// Where the CPU time of a cpu.json went, by stage of the server's work. If the row has a time
// split, shares are of its latency, and background threads are apart; else they are of all samples.
Findings CpuByStage(const nlohmann::json& profile, const Result& result);

// The same by function.
Finding HottestCode(const nlohmann::json& profile, const Result& result);

}  // namespace mtbench
