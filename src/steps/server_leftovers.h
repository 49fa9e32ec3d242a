#pragma once

#include "mtbench/trial/trial.h"

namespace mtbench {

// MySQL 8, if it crashes within CREATE or DROP DATABASE, can keep a schema's empty folder without
// the schema. It then refuses that name, and no statement mends it. This removes such folders of
// the catalog's, if the server is a process on this machine. A folder that holds anything stays.
void RemoveOrphanFolders(Trial& trial);

// When MariaDB gives a table a second trigger beside other DDL, it sometimes forgets its copy of
// the table's trigger file, and later cannot drop the schema. It removes that copy when it next
// makes one. So this has it make one for each table that the schema had. The schema must be empty.
void ShedTriggerCopies(Trial& trial, uint64_t schema);

}  // namespace mtbench
