#pragma once

#include "mtbench/trial/trial.h"

namespace mtbench {

// MySQL 8, if it crashes within CREATE or DROP DATABASE, can keep a schema's empty folder without
// the schema. It then refuses that name, and no statement mends it. This removes such folders of
// the catalog's, if the server is a process on this machine. A folder that holds anything stays.
void RemoveOrphanFolders(Trial& trial);

}  // namespace mtbench
