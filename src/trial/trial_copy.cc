#include "mtbench/trial/trial_copy.h"

namespace mtbench {
namespace {

// Within the original's folder, it is on the same disk, and is cleared away after a killed run.
std::unique_ptr<Node> CloneWithin(Trial& original, SandboxSettings settings) {
  original.clients().clear();
  original.node().globals().Undo();
  settings.folder.reset();
  settings.parent = original.node().sandbox()->scratch_folder();
  return original.node().Clone(std::move(settings));
}

TrialSetup WithoutProfiler(TrialSetup setup) {
  setup.profiler = {};
  return setup;
}

}  // namespace

TrialCopy::TrialCopy(Trial& original, SandboxSettings settings)
    : node_(CloneWithin(original, std::move(settings))),
      catalog_(node_->admin(), node_->info(), original.spec().prefix),
      trial_(*node_, &catalog_, WithoutProfiler(original.setup_), original.listener_,
             original.report_) {}

}  // namespace mtbench
