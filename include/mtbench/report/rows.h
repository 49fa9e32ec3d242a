#pragma once

#include <string>
#include <vector>

#include "mtbench/observe/result.h"

namespace mtbench {

// The repetitions of one row.
struct RowGroup {
  // Those that are whole measurements.
  std::vector<const Result*> Complete() const;

  std::string name;
  std::vector<const Result*> results;  // Borrowed from the reports.
};

// In the order in which the names first appear.
std::vector<RowGroup> GroupRows(const std::vector<CaseReport>& reports);

// The counters that every row has, and those of this one.
Counters CountersOf(const Result& result);

}  // namespace mtbench
