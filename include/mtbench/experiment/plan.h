#pragma once

#include <functional>
#include <string>
#include <vector>

#include "mtbench/experiment/catalog_fate.h"

namespace mtbench {

// One run of one case, and how to get its server ready.
struct TrialOrder {
  // Whether tables are made for it before the timing.
  bool is_furnished_anew() const;
  // Sandboxes with the same one hold the same once they are furnished.
  std::string CatalogKey() const;

  const ResolvedCase* test = nullptr;
  size_t repetition = 0;
  Decision decision{Fate::kLeave};
  uint64_t tables_there = 0;  // Those of its tables that need not be made.
  bool run_drops = false;     // Whether some trial of the run clears a lasting server.

  // For a temporary sandbox: whether a later trial starts from the same data, without a catalog or
  // with this one. It is then worth keeping, if that leaves room for what later trials build.
  bool empty_data_recurs = false;
  bool catalog_recurs = false;
  DiskSpace later_need{};
  // Whether its like in other settings begins with a restart, so that it must too.
  bool needs_cold_start = false;
  Scheduler* scheduler = nullptr;  // If it takes turns with another trial.
  Settings tuned_settings{};       // What an earlier mode of its list found to help.
};

// All trials of a sweep, in order, and the cases that it goes without.
struct Plan {
  // Whether it can run again on the catalog that it left at any point.
  bool CanResume() const;

  std::vector<TrialOrder> trials;  // They borrow the cases.
  std::vector<Skip> skipped;
};

// Throws Refusal for a trial that cannot run.
using TrialCheck = std::function<void(const TrialOrder&)>;

// Goes through the whole run in thought. A case that is refused is skipped if `may_skip`;
// otherwise, and if the run would have to drop a catalog that it found, this throws Refusal. Pure
// but for `check`.
Plan MakePlan(const std::vector<ResolvedCase>& cases, size_t repetitions, const Standing& found,
              bool may_skip, const TrialCheck& check);

}  // namespace mtbench
