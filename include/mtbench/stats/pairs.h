#pragma once

#include <functional>

#include "mtbench/stats/intervals.h"
#include "mtbench/stats/measurement.h"

namespace mtbench {

// The statistics of a paired comparison. Two servers take turns in slices, and a round is all the
// slices between two starts of both. Only rounds count as independent.

// The pairs of slices of one round, in a few blocks of neighbours.
class PairBlocks {
 public:
  using Pair = std::array<Snapshot, 2>;

  void Add(const Pair& pair);
  size_t pairs() const { return pairs_; }

  // The squared standard error of the logarithm of a figure's ratio, by how the blocks differ.
  // Nothing if there are too few.
  std::optional<double> Noise(const std::function<double(const Snapshot&)>& figure) const;
  // A side's rate in the later half of the round, over that in the earlier. 0 if it has no halves.
  double Rise(size_t side) const;

 private:
  std::vector<Pair> blocks_;
  size_t pairs_per_block_ = 1;
  size_t pairs_ = 0;
};

// The noise of a ratio of two counts of chance events.
inline double NoiseOfCounts(const Snapshot& first, const Snapshot& second) {
  return Ratio(1, first.operations) + Ratio(1, second.operations);
}

// The same for work that ran in one piece on each side, so that no slices cancelled the machine's
// drift. `share` is that of the operations which decide the figure.
double NoiseWithoutSlices(const Snapshot& first, const Snapshot& second, double share = 1);

// A figure of the second side over that of the first, in one round.
struct RoundRatio {
  double ratio = 1;
  double noise = 0;  // See PairBlocks::Noise.
};

// How far the ratio of two starts of one program is taken to stray, until the rounds show it.
inline constexpr double kStartSpread = 0.015;

inline constexpr size_t kLeastRoundsToStop = 4;

// The geometric mean of at least one round. Its interval holds also if IsPrecise ended the rounds.
Estimate EstimateOverRounds(const std::vector<RoundRatio>& rounds);

// Whether the rounds are enough to know the ratio within `precision`, a share of it.
bool IsPrecise(const std::vector<RoundRatio>& rounds, double precision);

// How far a ratio's interval reaches to either side, as a share of it.
double PrecisionOf(const Interval& interval);

// For the ratios of whole comparisons that were repeated, each with an interval.
Estimate CombineRatios(const std::vector<Estimate>& ratios);

}  // namespace mtbench
