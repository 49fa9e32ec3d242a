#pragma once

#include <set>

#include "mtbench/results/conclusions.h"

namespace mtbench {

// What people read on standard output.

struct Line {
  bool operator==(const Line&) const = default;

  std::string topic;
  std::string text;  // May have several lines.
};

std::string FormatLines(const std::vector<Line>& lines);
std::string FormatFindings(const Findings& findings);
std::string SummariseTrial(const TrialReport& report);  // Without its set-up.
std::string Recap(const Conclusions& conclusions);

// States the server, its settings and the load: each thing once.
class SetupNotice {
 public:
  std::string NewsIn(const TrialReport& report);

 private:
  std::set<std::string> said_;
};

// A table of the rates, and one of the latencies at a fixed rate. Empty if there is no comparison.
std::string SetSideBySide(const std::vector<Comparison>& comparisons);

}  // namespace mtbench
