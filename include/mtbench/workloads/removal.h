#pragma once

#include <string>
#include <vector>

#include "mtbench/workloads/table_by_table.h"

namespace mtbench {

enum class DropBy { kTable, kSchema };

struct RemovalOptions : WalkOptions {
  RemovalOptions() = default;
  explicit RemovalOptions(const Arguments& arguments);

  Labels RowLabels() const;
  std::string SampleSql() const;

  DropBy by = DropBy::kTable;
};

// Drops the catalog's tables, with a row called `phase_name`; then, outside the timing, its
// schemas, tablespaces and manifest. Whatever else lies in them survives, and so do they.
Result& MeasureRemoval(Bench& bench, const std::string& phase_name, const RemovalOptions& options);

// The same, all outside the timing.
void RemoveCatalog(Bench& bench);

}  // namespace mtbench
