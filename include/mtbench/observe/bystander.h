#pragma once

#include <memory>
#include <string>

#include "mtbench/db/endpoint.h"
#include "mtbench/observe/observer.h"

namespace mtbench {

// Stands for another tenant: selects the row of `table` 50 times a second on a connection and a
// thread of its own, for two seconds before the phase and all through it. Reports both latencies.
std::shared_ptr<Observer> ObserveAsBystander(const Endpoint& endpoint, const std::string& table);

}  // namespace mtbench
