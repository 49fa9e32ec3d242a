#pragma once

#include "mtbench/results/conclusions.h"
#include "mtbench/trial/trial.h"

namespace mtbench {

inline constexpr std::string_view kGlobalLockSql = "FLUSH TABLES WITH READ LOCK";

// Takes the lock and gives it back at once, beside a bystander who writes. That empties the caches.
void MeasureGlobalLock(Trial& trial);

void ConcludeGlobalLock(const Row& row, Conclusions& conclusions);

}  // namespace mtbench
