#pragma once

#include <exception>

#include "mtbench/results/result.h"

namespace mtbench {

// A failure outside any timed phase must show in the results too. Adds a row unless one shows it.
inline void ShowFailure(TrialReport& report, const CaseName& name, Clock::time_point began,
                        const std::exception& error) {
  if (!report.results.empty() && report.results.back().measurement.failure) return;
  Result& result = report.results.emplace_back(
      Result{.name = name.Row(), .threads = name.threads, .error = error.what()});
  result.measurement.elapsed = Clock::now() - began;
}

}  // namespace mtbench
