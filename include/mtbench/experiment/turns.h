#pragma once

#include <array>
#include <optional>

#include "mtbench/base/random.h"
#include "mtbench/stats/pairs.h"
#include "mtbench/trial/sliced_phase.h"

namespace mtbench {

// The CPU time of servers while it was the other's turn.
struct Spill {
  double share() const { return Ratio(cpu.count(), time.count()); }  // Of one CPU.
  Spill& operator+=(const Spill& other);

  Duration cpu{};
  Duration time{};
};

// Lets two phases take turns, in random order within each pair of slices, round after round. The
// slices grow to suit the operations and the servers' background work.
class Turns {
 public:
  using Sides = std::array<SlicedPhase*, 2>;
  // Runs one side, whose measured phase it hands to the conductor.
  using Runner = std::function<void(size_t side, const Conductor&)>;

  explicit Turns(uint64_t seed) : order_(seed, 0) {}

  // Until each has worked for as long as its schedule says. If that has no end, until its work is
  // done or it has worked for `limit`.
  PairBlocks Take(const Sides& phases, std::optional<Duration> limit);
  // The same, once both are ready: `early` gets to its measured phase and waits there, while the
  // other is run up to its own. Let them change places each round, since it has longer to rest.
  PairBlocks Meet(const Runner& run, size_t early, std::optional<Duration> limit = {});

  Duration slice() const { return slice_; }
  const Spill& spill() const { return spill_; }  // Of all rounds.

 private:
  struct Side;

  Snapshot Play(Side& side, const Side& other, Duration slice);
  void Adapt(const std::array<Side, 2>& sides);

  Random order_;
  Duration slice_ = std::chrono::milliseconds(20);
  Spill spill_;
  Spill spill_of_late_;
};

}  // namespace mtbench
