#pragma once

#include <string>
#include <vector>

#include "mtbench/results/result.h"

namespace mtbench {

// What people read on standard output.

struct Line {
  std::string topic;
  std::string text;  // May have several lines.
};

std::string FormatLines(const std::vector<Line>& lines);
std::string FormatFindings(const Findings& findings);
std::string SummariseTrial(const TrialReport& report);

}  // namespace mtbench
