#pragma once

#include <string>

#include "mtbench/steps/table_by_table.h"

namespace mtbench {

enum class DropBy { kTable, kSchema };
inline constexpr Choices<DropBy, 2> kDropUnits{{"table", "schema"}};

inline constexpr FindingKind kRemovalPace{
    "removal_pace", "",
    "{operations} tables were dropped at {rate} a second; 1 in 100 took over {p99}."};

struct RemovalOptions : WalkOptions {
  Labels RowLabels() const;
  std::string SampleSql() const;

  DropBy by = DropBy::kTable;
};

// Drops the catalog's tables, with a row called `phase_name`; then, outside the timing, its
// schemas, tablespaces and manifest. Whatever else lies in them survives, and so do they.
Result& MeasureRemoval(Trial& trial, const std::string& phase_name, const RemovalOptions& options);

// The same, all outside the timing.
void RemoveCatalog(Trial& trial);

// Waits, for a bounded time, until the server has purged what earlier phases left.
void AwaitPurge(Trial& trial);

}  // namespace mtbench
