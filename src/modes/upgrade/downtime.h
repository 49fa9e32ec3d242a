#pragma once

#include <vector>

#include "mtbench/results/conclusions.h"

#include "modes/upgrade/stages.h"

namespace mtbench {

// One of the steps that the downtime consists of.
struct DowntimePart {
  std::string title;
  const Result* row;
  std::vector<Stage> stages{};
};

// As one operation.
Measurement SumOf(const std::vector<DowntimePart>& parts);
void DescribeParts(const std::vector<DowntimePart>& parts, Result& downtime);

struct DowntimeProjection {
  double seconds;
  bool is_bound;  // If the tables took too little of the time to tell it from noise.
};
// For `wanted` tables, by the line through the downtimes with none and with `tables`.
DowntimeProjection ProjectDowntime(Duration empty, Duration with_tables, uint64_t tables,
                                   uint64_t wanted);
void DescribeProjection(const DowntimeProjection& projection, uint64_t wanted, Result& downtime);

void ConcludeUpgrades(const std::vector<const Row*>& rows, Conclusions& conclusions);

}  // namespace mtbench
