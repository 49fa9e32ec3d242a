#pragma once

#include "mtbench/trial/trial.h"

namespace mtbench {

// A replica of a topology's primary, from a copy of its data.
class Replica {
 public:
  static SandboxSettings SettingsIn(const Topology& topology);

  // The primary must have been opened to replicas right after the copy, which `began` then.
  Replica(Topology& topology, std::unique_ptr<Sandbox> copy, Clock::time_point began);

  // Until it has applied all that the primary has done.
  void AwaitLevel();
  // For one phase, whose row gets the replica's figures.
  Observers Watch();
  // The last such row gets the counts of what was compared. Throws Failure if the two differ.
  void VerifyAndStop();

 private:
  void Describe(std::optional<double> memory, Result& row);

  Topology& topology_;
  std::unique_ptr<Server> server_;
  Duration provision_{};
  Result* last_row_ = nullptr;
};

}  // namespace mtbench
