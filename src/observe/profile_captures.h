#pragma once

#include <sys/types.h>

#include <memory>

#include "mtbench/db/connection.h"
#include "mtbench/observe/observer.h"

namespace mtbench {

// Observers that hand a phase to the capture tools, and put what those found into the summary.
// Each is attached when it is returned, and writes into `folder`.

// CaptureLocks splits the latency better, so `splits_time` is for when that does not report first.
std::shared_ptr<Observer> CaptureCpu(pid_t server, const fs::path& folder, int hertz,
                                     bool splits_time);

// Borrows `admin`, to get the names of locks from performance_schema.
std::shared_ptr<Observer> CaptureLocks(pid_t server, const fs::path& folder, Connection* admin);

}  // namespace mtbench
