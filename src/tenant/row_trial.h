#pragma once

#include <vector>

#include "mtbench/db/connection.h"
#include "mtbench/tenant/table_model.h"

namespace mtbench {

// Inserts generated rows into the tables of the session's current schema, and notes in the models
// what each takes. Leaves the tables and the session fit for nothing else.
void TryRows(Connection& connection, std::vector<TableModel>& models);

}  // namespace mtbench
