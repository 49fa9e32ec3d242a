#pragma once

#include <memory>

#include "mtbench/db/global_changes.h"
#include "mtbench/db/server_info.h"
#include "mtbench/observe/observer.h"

namespace mtbench {

// Lock waits from performance_schema, for when eBPF is out of reach. It times every acquisition,
// contended or not, and knows no callers.

// Switches on the instruments that are off. Throws Refusal, naming the fix, if it cannot or may
// not.
void EnableWaitInstruments(Connection& admin, const ServerInfo& server, GlobalChanges& globals);

// Writes locks.json, locks.folded and locks.svg into `folder`. Borrows the connection.
std::shared_ptr<Observer> ObserveWaitSummaries(Connection& admin, const fs::path& folder);

}  // namespace mtbench
