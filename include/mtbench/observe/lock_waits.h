#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "mtbench/base/files.h"
#include "mtbench/observe/result.h"

namespace mtbench {

// One row of locks.json.
struct LockWait {
  std::string kind;
  std::string name;
  std::string caller;  // Empty if unknown.
  uint64_t waits = 0;
  double total_us = 0;
};

// Adds the first few of `waits`, which are in descending order, to the summary under `topic`.
void ReportWaits(Result& result, const std::string& topic, const std::vector<LockWait>& waits,
                 const std::string& footnote);

}  // namespace mtbench
