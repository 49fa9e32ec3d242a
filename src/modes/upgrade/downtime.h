#pragma once

#include <vector>

#include "modes/upgrade/stages.h"
#include "mtbench/catalog/spec.h"
#include "mtbench/results/conclusions.h"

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

// For `wanted` tables, by the line through the downtimes with no tables and with those of `spec`.
// If those do not support a projection, the row says why instead.
void ProjectDowntime(Duration empty, const CatalogSpec& spec, uint64_t wanted, Result& downtime);

void ConcludeUpgrades(const std::vector<const Row*>& rows, Conclusions& conclusions);

}  // namespace mtbench
