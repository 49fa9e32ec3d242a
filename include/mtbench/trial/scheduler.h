#pragma once

#include <functional>

#include "mtbench/trial/phase.h"

namespace mtbench {

// A measured phase whose workers are made, and work only when they are given a turn.
class SlicedPhase {
 public:
  virtual ~SlicedPhase() = default;

  virtual const Activity& lead() const = 0;
  // All that its server has used since it started.
  virtual Duration ServerCpu() const = 0;

  // Replaces that of the lead's schedule, before the first turn.
  virtual void SeedArrivals(uint64_t seed) = 0;

  // Its observers watch from the one to the other.
  virtual void Begin() = 0;
  virtual void End() = 0;
  // What the lead did. That takes less than `slice` only if its work ran out, or failed.
  virtual Snapshot Work(Duration slice) = 0;
  virtual bool has_failed() const = 0;
};

// Lets a trial share the machine with the like trial of another server. Each call waits until that
// has come as far, and throws if it has failed. `phase` is the name of the row that is measured.
class Scheduler {
 public:
  virtual ~Scheduler() = default;

  // Gives the work all its turns. False, with nothing done, if the other has none like it.
  virtual bool TakeTurns(const std::string& phase, SlicedPhase& work) = 0;
  // For work that cannot be sliced: to be called before it and after it.
  virtual void AwaitTurn(const std::string& phase) = 0;
  // The one rate for both, where each would choose its own.
  virtual double AgreeOnRate(double wanted) = 0;
};

// Thrown once its row is made, if the turns ended before the work did. No failure.
struct CutShort {};

}  // namespace mtbench
