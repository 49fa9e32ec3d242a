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
  // What the lead did. That takes less than `slice` only if its work ran out. Throws if it fails.
  virtual Snapshot Work(Duration slice) = 0;
};

// Gives a phase all its turns.
using Conductor = std::function<void(SlicedPhase&)>;

// Thrown once its row is made, if the turns ended before the work did. No failure.
struct CutShort {};

}  // namespace mtbench
