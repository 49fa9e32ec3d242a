#include "mtbench/db/named_lock.h"

namespace mtbench {

LockOutcome TakeNamedLock(Connection& connection, std::string_view subject) {
  try {
    // The wait lets the server notice that the last holder was killed.
    const auto taken = connection.Value(fmt::format("SELECT GET_LOCK('mtbench:{}', 2)", subject));
    return taken == "1" ? LockOutcome::kTaken : LockOutcome::kHeldByAnother;
  } catch (const ServerError& error) {
    constexpr unsigned kNotSupportedYet = 1235;  // From MariaDB with Galera.
    constexpr unsigned kUnknownError = 1105;     // From Percona XtraDB Cluster in strict mode.
    if (error.code() != kNotSupportedYet && error.code() != kUnknownError) throw;
    return LockOutcome::kNotOffered;
  }
}

}  // namespace mtbench
