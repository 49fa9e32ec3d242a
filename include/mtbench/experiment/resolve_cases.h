#pragma once

#include <optional>
#include <string>
#include <vector>

#include "mtbench/experiment/case.h"
#include "mtbench/experiment/run_settings.h"

namespace mtbench {

// Fills in all that the flags leave open, for cases that have only what was asked and their
// prospect. `found` is the catalog that is there. Gives a note if the disk forced a denser layout.
// Throws UsageError if two cases turn out the same. Pure.
//
// The first mode of a list takes what is open from `found`, and each later one from the mode before
// it. Cases that start a new catalog get the size that the most demanding one needs, and one
// layout, so that they differ only in what is varied.
std::optional<std::string> Resolve(std::vector<ResolvedCase>& cases,
                                   const std::optional<CatalogSpec>& found,
                                   const RunSettings& settings);

}  // namespace mtbench
