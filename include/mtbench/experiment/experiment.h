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
Strings DistinguishPaths(const std::vector<fs::path>& paths);

// Fills in all that the flags leave open, for cases that have only what was asked and their
// server facts. `found` is the catalog that is there. Gives a note if the disk forced a denser
// layout. Throws UsageError if two cases turn out the same. Pure.
//
// The first mode of a list takes what is open from `found`, and each later one from the mode before
// it. Cases that start a new catalog get the size that the most demanding one needs, and one
// layout, so that they differ only in what is varied. `automatic` is the layout to try first.
std::optional<std::string> Resolve(std::vector<ResolvedCase>& cases,
                                   const std::optional<CatalogSpec>& found,
                                   const RunSettings& settings, Layout automatic = Layout::kFile);

// All cases of a run, resolved and checked before any of them runs.
struct RunPlan {
  bool may_skip = false;  // A refused case. Only among several unpaired cases of one mode.
  CatalogState found{};
  std::vector<ResolvedCase> cases{};
  Plan plan{};
};

// A case that is refused is skipped, if it may be. A failure gets a row before it is thrown.
RunPlan PlanRun(const std::vector<Case>& cases, const RunSettings& settings, Lab& lab,
                Listener& listener);

// How long the steps of a run will take. It starts from the pace of a small machine with an SSD,
// and learns this one's from the steps that are over. Reads no clock.
class Forecast {
 public:
  struct Guess {
    Duration timed{};  // What flags fix.
    Duration work{};   // What depends on the machine.
  };

  explicit Forecast(std::vector<Guess> steps) : steps_(std::move(steps)) {}
  Forecast(const Plan& plan, const RunSettings& settings);

  Duration total() const { return TimeOf(0, steps_.size()); }

  RunStep Next(std::string name);
  // Says how long the step took that Next gave last. One that was skipped needs no call.
  void Learn(Duration took);

 private:
  Duration TimeOf(size_t first, size_t end) const;

  std::vector<Guess> steps_;
  size_t begun_ = 0;
  Duration guessed_ = 5s;  // So that one short step does not set the pace.
  Duration seen_ = guessed_;
};

// Runs every case, and then all again for each repetition. A failure gets a row, and is thrown.
void RunSweep(const RunPlan& run, const RunSettings& settings, Lab& lab, Listener& listener);

// Gives a lab of temporary sandboxes, which borrows the listener.
using LabMaker = std::function<std::unique_ptr<Lab>(Listener&)>;

// The experiment that sets each case of the second side against its like of the first. Each has a
// lab of its own, and they take turns. A failure gets rows before it is thrown.
void RunInPairs(const std::vector<Case>& cases, const RunSettings& settings,
                const LabMaker& make_lab, Listener& listener);

}  // namespace mtbench
