#pragma once

#include <memory>

#include "mtbench/trial/trial.h"

namespace mtbench {

// A throwaway copy, not yet started. Stops the trial's sandbox, until the trial restarts it.
std::unique_ptr<Sandbox> CopySandbox(Trial& trial, SandboxSettings settings);

// A trial that goes on with a throwaway copy of its sandbox. Its rows and findings are the
// original's, but it is not profiled. Main thread only.
class TrialCopy {
 public:
  // Stops the original's server, until its trial restarts it. Borrows `original`.
  TrialCopy(Trial& original, SandboxSettings settings);

  Trial& trial() { return trial_; }

 private:
  std::unique_ptr<Node> node_;
  Catalog catalog_;
  Trial trial_;
};

}  // namespace mtbench
