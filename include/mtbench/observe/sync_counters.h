#pragma once

#include <memory>

#include "mtbench/db/server_info.h"
#include "mtbench/observe/observer.h"

namespace mtbench {

// Reports `syncs_per_op` from the server's status counters. That is a lower bound, because they
// miss some kinds of file; and they are server-wide. If syncs are `suppressed`, the counters still
// count the calls, so those are reported as `suppressed_syncs_per_op`. Borrows the connection.
std::shared_ptr<Observer> ObserveSyncCounters(Connection& connection, const Dialect& dialect,
                                              bool suppressed);

}  // namespace mtbench
