#pragma once

#include <memory>
#include <optional>

#include "mtbench/observe/observer.h"
#include "mtbench/server/node.h"

namespace mtbench {

// Reports `bytes_per_table` and `memory_bytes_per_table`: how much the data folder and the server's
// resident memory grew over a phase that creates tables, where they are visible, and the second
// only where it repeats. With `tables_per_tenant`, also `bytes_per_tenant` and
// `memory_bytes_per_tenant`.
std::shared_ptr<Observer> ObserveGrowthPerTable(
    Node& node, std::optional<double> tables_per_tenant = std::nullopt);

}  // namespace mtbench
