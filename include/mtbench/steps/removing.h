#pragma once

#include "mtbench/steps/walk.h"

namespace mtbench {

// MySQL 8, if it crashes within CREATE or DROP DATABASE, can keep a schema's empty folder without
// the schema. It then refuses that name, and no statement mends it. This removes such folders of
// the catalog's, if the server is a process on this machine. A folder that holds anything stays.
void RemoveOrphanFolders(Trial& trial);

enum class DropBy { kTable, kSchema };
inline constexpr Choices<DropBy, 2> kDropUnits{{"table", "schema"}};

struct RemovalOptions : WalkOptions {
  Labels RowLabels() const;
  std::string SampleSql() const;

  DropBy by = DropBy::kTable;
};

// Drops the catalog's tables, with a row called `phase_name`; then, outside the timing, its
// other objects, schemas, tablespaces, accounts and manifest. Whatever else lies in them survives,
// and so do they.
Result& MeasureRemoval(Trial& trial, const std::string& phase_name, const RemovalOptions& options);

// The same, all outside the timing.
void RemoveCatalog(Trial& trial);

// The headline of MeasureRemoval's row.
void ConcludeRemoval(const Row& row, Conclusions& conclusions);

// Waits, for a bounded time, until the server has purged what earlier phases left.
void AwaitPurge(Trial& trial);

}  // namespace mtbench
