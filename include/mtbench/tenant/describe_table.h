#pragma once

#include <string>

#include "mtbench/db/connection.h"
#include "mtbench/tenant/table_model.h"

namespace mtbench {

// A model of a table that exists, which has not been tried. Only reads.
TableModel DescribeTable(Connection& connection, const std::string& schema,
                         const std::string& table);

}  // namespace mtbench
