#pragma once

#include "mtbench/catalog/spec.h"
#include "mtbench/flags/value_types.h"
#include "mtbench/results/metric.h"

namespace mtbench {

// For the modes that say what their work would take on a larger catalog.

inline const auto kProjectToFlag =
    Flag("project-to", takes::Count(1, kMostTables), "Project the time for a catalog of this size")
        .WithDefault(1'000'000);

inline constexpr Metric kProjectedTables{"projected_tables", Unit::kCount, Better::kNeither,
                                         "tables of the projection"};
inline constexpr Metric kProjectedSeconds{"projected_seconds", Unit::kSeconds, Better::kLower,
                                          "projected time"};

}  // namespace mtbench
