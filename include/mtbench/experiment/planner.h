#pragma once

#include "mtbench/experiment/lab.h"

namespace mtbench {

// A failure outside any timed phase must show in the results too. Adds a row unless one shows it.
inline void ShowFailure(TrialReport& report, const CaseName& name, Clock::time_point began,
                        const std::exception& error) {
  if (!report.results.empty() && report.results.back().measurement.failure) return;
  Result& result = report.results.emplace_back(
      Result{.name = name.Row(), .threads = name.threads, .error = error.what()});
  result.measurement.elapsed = Clock::now() - began;
}

// For each of `paths`, the parts that not all of them have at their start or at their end.
std::vector<std::string> DistinguishPaths(const std::vector<fs::path>& paths);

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

// Resolves and checks all cases of a run, before any of them runs.
class Planner {
 public:
  // Borrows all.
  Planner(const std::vector<Case>& cases, const RunSettings& settings, Lab& lab,
          Listener& listener);

  // A case that is refused is skipped, if it may be. A failure gets a row before it is thrown.
  void Prepare();

  // Not if it is the only case, part of a list of modes, or one of a pair.
  bool may_skip() const { return may_skip_; }
  const Standing& found() const { return found_; }
  const std::vector<ResolvedCase>& resolved() const { return resolved_; }
  const Plan& plan() const { return plan_; }

 private:
  void AskServers();
  void StudyScripts();
  void MakePlanWith(const TrialCheck& check);

  const std::vector<Case>& cases_;
  const RunSettings& settings_;
  Lab& lab_;
  Listener& listener_;
  bool may_skip_;

  Standing found_;
  std::map<const Case*, SharedTemplate> studied_;
  std::map<const Case*, std::string> rejections_;  // Of their scripts.
  std::vector<ResolvedCase> resolved_;
  Plan plan_;
  bool told_of_density_ = false;
};

}  // namespace mtbench
