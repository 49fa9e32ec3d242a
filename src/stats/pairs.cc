#include "mtbench/stats/pairs.h"

#include <cmath>

namespace mtbench {
namespace {

constexpr size_t kMostBlocks = 12;
constexpr size_t kLeastBlocks = 3;

// What is expected of the rounds' spread weighs as much as this many of them. It keeps a few that
// agree by chance from passing for precision.
constexpr double kWeightOfExpectation = 3;
// Stopping at the first narrow interval favours those that are too narrow. This leaves kConfidence.
constexpr double kConfidenceOfEachLook = 0.975;

void Extend(PairBlocks::Pair& block, const PairBlocks::Pair& more) {
  block[0] += more[0];
  block[1] += more[1];
}

Estimate FromLogarithm(double middle, double margin) {
  return {std::exp(middle), Interval{std::exp(middle - margin), std::exp(middle + margin)}};
}

}  // namespace

void PairBlocks::Add(const Pair& pair) {
  if (pairs_ == kMostBlocks * pairs_per_block_) {
    for (size_t i = 0; i < kMostBlocks / 2; ++i) {
      blocks_[i] = Pair(blocks_[2 * i]);
      Extend(blocks_[i], blocks_[2 * i + 1]);
    }
    blocks_.resize(kMostBlocks / 2);
    pairs_per_block_ *= 2;
  }
  if (pairs_++ % pairs_per_block_ == 0) blocks_.emplace_back();
  Extend(blocks_.back(), pair);
}

std::optional<double> PairBlocks::Noise(
    const std::function<double(const Snapshot&)>& figure) const {
  std::vector<double> logarithms;
  for (size_t i = 0; i < pairs_ / pairs_per_block_; ++i) {
    const double ratio = Ratio(figure(blocks_[i][1]), figure(blocks_[i][0]));
    if (ratio > 0) logarithms.push_back(std::log(ratio));
  }
  if (logarithms.size() < kLeastBlocks) return std::nullopt;
  return Ratio(std::pow(StandardDeviation(logarithms), 2), logarithms.size());
}

double PairBlocks::Rise(size_t side) const {
  std::array<Snapshot, 2> halves;
  for (size_t i = 0; i < blocks_.size(); ++i) halves.at(2 * i / blocks_.size()) += blocks_[i][side];
  return Ratio(halves[1].PerSecond(), halves[0].PerSecond());
}

double NoiseWithoutSlices(const Snapshot& first, const Snapshot& second, double share) {
  constexpr double kDrift = 0.05;
  if (first.operations > 1) return kDrift * kDrift + NoiseOfCounts(first, second) / share;
  // One job, such as a start, is no count of chance events. It waits for timers and for the disk.
  constexpr double kSecondsOfJitter = 0.25;
  const double jitter = std::min(0.5, Ratio(kSecondsOfJitter, Seconds(first.elapsed)));
  return kDrift * kDrift + jitter * jitter;
}

Estimate EstimateOverRounds(const std::vector<RoundRatio>& rounds) {
  std::vector<double> logarithms;
  std::vector<double> noises;
  for (const RoundRatio& round : rounds) {
    logarithms.push_back(std::log(round.ratio));
    noises.push_back(round.noise);
  }
  const auto count = static_cast<double>(rounds.size());
  const double seen = std::pow(StandardDeviation(logarithms), 2);
  const double expected = Mean(noises) + kStartSpread * kStartSpread;
  const double freedom = count - 1 + kWeightOfExpectation;
  const double blend = ((count - 1) * seen + kWeightOfExpectation * expected) / freedom;
  return FromLogarithm(Mean(logarithms),
                       Margin(std::max(seen, blend) / count, freedom, kConfidenceOfEachLook));
}

bool IsPrecise(const std::vector<RoundRatio>& rounds, double precision) {
  return rounds.size() >= kLeastRoundsToStop &&
         PrecisionOf(EstimateOverRounds(rounds).interval.value()) <= precision;
}

double PrecisionOf(const Interval& interval) { return std::sqrt(interval.high / interval.low) - 1; }

Estimate CombineRatios(const std::vector<Estimate>& ratios) {
  double sum = 0;
  double squared_margins = 0;
  for (const Estimate& ratio : ratios) {
    sum += std::log(ratio.value);
    squared_margins += std::pow(std::log1p(PrecisionOf(ratio.interval.value())), 2);
  }
  return FromLogarithm(Ratio(sum, ratios.size()), Ratio(std::sqrt(squared_margins), ratios.size()));
}

}  // namespace mtbench
