#pragma once

#include <exception>
#include <map>
#include <vector>

#include "mtbench/experiment/lab.h"
#include "mtbench/experiment/run_settings.h"

namespace mtbench {

// The experiment that runs every case, and then all again for each repetition.
class Sweep {
 public:
  // Borrows all.
  Sweep(const std::vector<Case>& cases, const RunSettings& settings, Lab& lab, Listener& listener);

  // Resolves and checks all cases, and only then runs them. A case that is refused is skipped,
  // unless it is the only one or part of a list of modes. A failure gets a row before it is thrown.
  void Run();

  const Plan& plan() const { return plan_; }

 private:
  void Prepare();
  void Draft();
  // False if there is none to study.
  bool StudyScripts();
  void RunAsPlanned();
  // False if the trial was refused, and the sweep goes on without its case.
  bool RunTrial(const TrialOrder& order);
  void AddFailure(TrialReport report, const CaseName& name, Clock::time_point began,
                  const std::exception& error);

  const std::vector<Case>& cases_;
  const RunSettings& settings_;
  Lab& lab_;
  Listener& listener_;
  bool may_skip_;

  Standing found_;
  std::map<const Case*, std::shared_ptr<const SchemaTemplate>> designs_;
  std::map<const Case*, std::string> rejections_;  // Of their scripts.
  std::vector<ResolvedCase> resolved_;
  Plan plan_;
  bool told_of_density_ = false;
};

}  // namespace mtbench
