#pragma once

#include "mtbench/sql/workload_file.h"

namespace mtbench {

// Stands for {table} while a statement is checked.
inline constexpr std::string_view kTableMark = "mtbench_chosen_table";

// A workload file with its own notation taken out.
struct MarkedWorkload {
  // Plain SQL with the file's lines. A value is ? and the place of its draw in its transaction.
  std::string sql;
  WorkloadFile file;  // Without statements. Its first transaction is what precedes any name line.
};

// Goes on after a mistake, as if it were not there.
MarkedWorkload MarkWorkload(std::string_view text, Mistakes& mistakes);

}  // namespace mtbench
