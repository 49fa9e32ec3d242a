#pragma once

#include "cli/command_line.h"
#include "mtbench/experiment/case.h"
#include "mtbench/report/reporter.h"

namespace mtbench {

// Everything that the user asked for, checked as far as it can be without a server.
struct Options {
  size_t trials() const { return cases.size() * settings.repetitions; }
  std::string DescribeSize() const;

  std::vector<Case> cases;
  RunSettings settings;
  OutputRequest output;
  bool dry_run = false;
  std::vector<std::string> warnings;
};

// Throws UsageError.
Options ReadOptions(const CommandLine& line);

}  // namespace mtbench
