#pragma once

#include "mtbench/db/connection.h"
#include "mtbench/db/dialect.h"

namespace mtbench {

// Whether InnoDB is still clearing away what earlier transactions left. False if the server will
// not say, as for an account without the PROCESS privilege.
bool IsPurging(Connection& connection, const Dialect& dialect);

}  // namespace mtbench
