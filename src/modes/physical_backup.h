#pragma once

#include "mtbench/results/conclusions.h"
#include "mtbench/trial/trial.h"

namespace mtbench {

// Backs up the files of the running server, and starts another on them, which must hold `contents`.
// Where that cannot be done, or fails, a finding says so.
void TimePhysicalBackup(Trial& trial, const CatalogContents& contents);

// False if the row is none of those two.
bool ConcludePhysicalBackup(const Row& row, Conclusions& conclusions);

}  // namespace mtbench
