#pragma once

#include <functional>
#include <optional>

#include "mtbench/results/conclusions.h"
#include "mtbench/trial/trial.h"

namespace mtbench {

struct ReplicaRequest {
  std::optional<uint64_t> threads;  // That apply. Without it, the server's own setting decides.
};

// Gives the trial's sandbox a replica, from a copy of its data, for as long as `work` takes. That
// restarts the sandbox. The row that `work` measures gets the replica's figures.
void RunWithReplica(Trial& trial, const ReplicaRequest& request, const std::function<void()>& work);

// For the rows of a run that have such figures: their headlines, and how they grow.
void ConcludeReplicas(const Rows& rows, Conclusions& conclusions);

}  // namespace mtbench
