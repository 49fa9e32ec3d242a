#pragma once

#include "mtbench/flags/value_types.h"

namespace mtbench {

// Several modes take these, and the run as a whole acts on them.

inline const auto kReplicaFlag =
    Flag("replica", takes::Nothing(), "Give the sandbox a replica, and measure its lag");
inline const auto kReplicaThreadsFlag =
    Flag("replica-threads", takes::Count(1, 1024),
         "The replica's applier threads; without it, the server's setting")
        .AsList();

}  // namespace mtbench
