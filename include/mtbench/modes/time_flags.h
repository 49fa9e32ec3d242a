#pragma once

#include "mtbench/flags/value_types.h"

namespace mtbench {

// Several modes take these, and --paired shares them out among its rounds.

inline const auto kTimeFlag = Flag("time", takes::Time(),
                                   "How long to measure; for cache each point, for metadata each "
                                   "query, with --paired each side")
                                  .WithDefault(std::chrono::seconds(10));
inline const auto kWarmupFlag =
    Flag("warmup", takes::Time({}),
         "Unmeasured load before that; no longer than --time, unless given")
        .WithDefault(std::chrono::seconds(2));

}  // namespace mtbench
