#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/options.h"
#include "mtbench/experiment/catalog_fate.h"
#include "mtbench/experiment/prospect_finder.h"

namespace mtbench {

// The cases of a run, as far as they can be told without starting or changing anything.
struct Preview {
  // Borrows `options`. Throws Refusal.
  explicit Preview(const Options& options);

  ProspectFinder prospects;
  Standing found;
  bool is_kept = false;  // Whether a sandbox has a catalog, which could not be looked at.
  std::vector<ResolvedCase> cases;
  std::optional<std::string> note;
};

}  // namespace mtbench
