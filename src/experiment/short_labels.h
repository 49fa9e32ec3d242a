#pragma once

#include <string>
#include <vector>

#include "mtbench/experiment/case.h"

namespace mtbench {

// For each of `paths`, the parts that not all of them have at their start or at their end.
std::vector<std::string> DistinguishPaths(const std::vector<fs::path>& paths);

// Gives the cases short forms of the labels that are paths. A program goes by its version, if that
// tells it from the others.
void ShortenLabels(std::vector<ResolvedCase>& cases);

}  // namespace mtbench
