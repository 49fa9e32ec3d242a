#include "mtbench/trial/trial_copy.h"

namespace mtbench {
namespace {

// Within the original's folder, it is on the same disk, and is cleared away after a killed run.
TrialSetup WithoutProfiler(TrialSetup setup) {
  setup.profiler = {};
  return setup;
}

}  // namespace

std::unique_ptr<Sandbox> CopySandbox(Trial& trial, SandboxSettings settings) {
  trial.clients().clear();
  trial.node().globals().Undo();
  settings.folder.reset();
  settings.parent = trial.node().sandbox()->scratch_folder();
  return trial.node().Copy(std::move(settings));
}

TrialCopy::TrialCopy(Trial& original, SandboxSettings settings)
    : node_(std::make_unique<Node>(CopySandbox(original, std::move(settings)))),
      catalog_(node_->admin(), node_->info(), original.spec().prefix),
      trial_(*node_, &catalog_, WithoutProfiler(original.setup_), original.listener_,
             original.report_) {}

}  // namespace mtbench
