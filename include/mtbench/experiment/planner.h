#pragma once

#include <map>
#include <vector>

#include "mtbench/experiment/lab.h"
#include "mtbench/experiment/run_settings.h"

namespace mtbench {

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
