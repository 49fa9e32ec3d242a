#pragma once

#include <memory>

#include "mtbench/observe/observer.h"
#include "mtbench/server/node.h"

namespace mtbench {

namespace metric {
inline constexpr Metric kSyncs{"syncs_per_op", Unit::kNumber, Better::kLower, "syncs/op"};
}  // namespace metric

// Reports the syncs by the server's status counters. That is a lower bound, because they miss some
// kinds of file; and they are server-wide. If syncs are suppressed, the counters still count the
// calls, and those are reported apart. Borrows the node.
std::shared_ptr<Observer> ObserveSyncCounters(Node& node);

}  // namespace mtbench
