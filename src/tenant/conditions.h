#pragma once

#include "tenant/table_facts.h"

namespace mtbench {

// Gives the columns that `conditions` name values that satisfy them, if it finds any. It proposes,
// and the server judges, by queries that read no table. `types` are those of the table's columns.
void MeetConditions(Connection& connection, const std::vector<std::string>& conditions,
                    const std::vector<ColumnType>& types, TableModel& table);

// The places of the table's columns that an expression names.
std::vector<size_t> ColumnsNamedIn(std::string_view expression, const TableModel& table);

}  // namespace mtbench
