#pragma once

#include "mtbench/trial/trial.h"

namespace mtbench {

// A replica of a topology's primary, from a copy of its data. Making it restarts the primary.
class Replica {
 public:
  Replica(Topology& topology, const ReplicaRequest& request);

  // Until it has applied all that the primary has done.
  void AwaitLevel();
  // For one phase, whose row gets the replica's figures.
  Observers Watch();
  // The last such row gets the counts of what was compared. Throws Failure if the two differ.
  void VerifyAndDetach();

 private:
  void Describe(std::optional<double> memory, Result& row);

  Topology& topology_;
  ReplicationLogin login_;
  std::unique_ptr<Server> server_;
  Duration provision_{};
  Result* last_row_ = nullptr;
};

}  // namespace mtbench
