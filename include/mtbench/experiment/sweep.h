#pragma once

#include <deque>
#include <string>
#include <vector>

#include "mtbench/experiment/planner.h"

namespace mtbench {

// The experiment that runs every case, and then all again for each repetition.
class Sweep {
 public:
  // Borrows all.
  Sweep(const std::vector<Case>& cases, const RunSettings& settings, Lab& lab, Listener& listener)
      : settings_(settings),
        lab_(lab),
        listener_(listener),
        planner_(cases, settings, lab, listener) {}

  // A failure gets a row before it is thrown.
  void Run();

  const Plan& plan() const { return planner_.plan(); }

 private:
  TrialOrder Revise(TrialOrder order);
  // False if the trial was refused, and the sweep goes on without its case.
  bool RunTrial(const TrialOrder& order);

  const RunSettings& settings_;
  Lab& lab_;
  Listener& listener_;
  Planner planner_;
  Standing standing_;
  std::deque<ResolvedCase> fitted_;  // To the size that a search has left.
  Settings tuned_settings_;          // Of the present list of modes.
};

}  // namespace mtbench
