#pragma once

#include <istream>

#include "mtbench/catalog/spec.h"
#include "mtbench/results/conclusions.h"
#include "mtbench/server/server.h"

namespace mtbench {

// A part of an upgrade, as the server or its tool tells of it.
struct Stage {
  std::string key;
  std::string title;
  Duration time{};
};

// Divides a start that took `whole` by the times in its log. Gives none for a log that does not
// mark them, as only that of MySQL from 8.0 on does.
std::vector<Stage> StagesOfStart(std::istream& log, Duration whole);

// Takes the options that a newer server does not know out of `settings`. Gives the names of those
// that would keep it from starting, among them lines of --server-config that no sandbox gets.
Strings RemoveUnknownOptions(const ServerVocabulary& newer, SandboxSettings& settings);

// For `wanted` tables, by the line through the downtimes with no tables and with those of `spec`.
// If those do not support a projection, the row says why instead.
void ProjectDowntime(Duration empty, const CatalogSpec& spec, uint64_t wanted, Result& downtime);

// What a server has taken by the end of its upgrade.
struct UpgradeMemory {
  double peak = 0;
  double in_pool = 0;  // Of that, the pages in the buffer pool.
  double pool_size = 0;
};

// The same for `factor` times the tables, with no more in the pool than it holds. Nothing if the
// tables added too little to tell.
std::optional<double> ProjectMemory(const UpgradeMemory& empty, const UpgradeMemory& full,
                                    double factor);

}  // namespace mtbench
