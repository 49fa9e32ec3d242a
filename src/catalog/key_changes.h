#pragma once

#include "mtbench/catalog/traffic_mix.h"

namespace mtbench {

// The first value of {unique}: above every generated key, and with room to spare in an INT.
inline constexpr int64_t kFirstUnique = 1'000'000'000;

// A table whose keys a workload draws while it writes.
struct FollowedTable {
  const TableModel& model;
  size_t place;        // Among those of its class.
  bool takes_numbers;  // Whether its key can be written from a whole number alone.
};

// What the statement's words show of the rows that it adds to the table, or deletes from it.
std::vector<KeyChange> FindKeyChanges(const WorkloadStatement& statement,
                                      const std::vector<Draw>& draws, const FollowedTable& table);

}  // namespace mtbench
