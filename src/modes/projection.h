#pragma once

#include "mtbench/catalog/spec.h"
#include "mtbench/flags/value_types.h"
#include "mtbench/results/finding.h"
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

// Stands in a projection's place.
Finding NoProjection(std::string reason, std::string remedy);

// That finding, unless a measurement on `spec` supports a projection for so many `tables`.
std::optional<Finding> ObjectionToProjecting(const CatalogSpec& spec, double tables);

}  // namespace mtbench
