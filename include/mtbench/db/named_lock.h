#pragma once

#include <string_view>

#include "mtbench/db/connection.h"

namespace mtbench {

enum class LockOutcome {
  kTaken,
  kHeldByAnother,
  kNotOffered,  // Some clusters deny GET_LOCK.
};

// Keeps other runs of mtbench on this server away from `subject`, until the session ends.
LockOutcome TakeNamedLock(Connection& connection, std::string_view subject);

}  // namespace mtbench
