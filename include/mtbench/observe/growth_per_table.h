#pragma once

#include <memory>

#include "mtbench/observe/observer.h"
#include "mtbench/server/local_server.h"

namespace mtbench {

// Reports `bytes_per_table` and `memory_bytes_per_table`: how much the data folder and the server's
// resident memory grew over a phase that creates tables, where they are visible.
std::shared_ptr<Observer> ObserveGrowthPerTable(const LocalServer& local);

}  // namespace mtbench
