#pragma once

#include "mtbench/base/random.h"
#include "mtbench/stats/pairs.h"
#include "mtbench/trial/phase.h"

namespace mtbench {

// The CPU time of servers while it was the other's turn.
struct BackgroundCpu {
  double share() const { return Ratio(cpu, time); }  // Of one CPU.

  Duration cpu{};
  Duration time{};
};

// The pairs of slices of each phase that was measured in one round, by its name. Work that cannot
// be sliced has none.
using RoundOfTurns = std::map<std::string, PairBlocks>;

// Lets two trials take turns, round after round. Slices come in random order within each pair, and
// grow to suit the operations and the servers' background work.
class PairScheduler {
 public:
  using Sides = std::array<SlicedPhase*, 2>;
  // Runs the trial of one side, on a stack of its own.
  using Runner = std::function<void(size_t side, Scheduler&)>;

  explicit PairScheduler(uint64_t seed) : order_(seed, 0) {}

  // Runs both sides to their ends. `early` is the first to get to each measured phase, and so has
  // longer to rest: let them change places each round. If one fails, so does the other.
  RoundOfTurns Meet(const Runner& run, size_t early, std::optional<Duration> limit = {});
  // Until each has worked for as long as its schedule says. If that has no end, until its work is
  // done or it has worked for `limit`.
  PairBlocks Take(const Sides& phases, std::optional<Duration> limit);

  Duration slice() const { return slice_; }
  const BackgroundCpu& background() const { return background_; }  // Of all rounds.

 private:
  struct Side;

  Snapshot Play(Side& side, const Side& other, Duration slice);
  void Adapt(const std::array<Side, 2>& sides);

  Random order_;
  Duration slice_ = 20ms;
  BackgroundCpu background_;
  BackgroundCpu background_of_late_;
  std::optional<double> agreed_rate_;  // It holds for all rounds.
};

}  // namespace mtbench
