#include "mtbench/stats/limit_search.h"

#include <algorithm>
#include <cmath>

namespace mtbench {
namespace {

// A clear outcome has two votes, and a close one has one.
constexpr int kDecidingVotes = 2;
constexpr int kMostProbes = 3;

constexpr double kBracketWidth = 0.08;
// A guess is a rate at saturation, and a queue grows long somewhat before that.
constexpr double kBelowGuess = 0.85;

uint64_t Toward(double guess, uint64_t size, double least_factor, double most_factor) {
  const auto from = static_cast<double>(size);
  return std::llround(std::clamp(kBelowGuess * guess, from * least_factor, from * most_factor));
}

}  // namespace

bool LimitSearch::Tally::is_open() const {
  return std::abs(votes) < kDecidingVotes && probes < kMostProbes;
}

std::optional<LimitSearch::Probe> LimitSearch::Next(uint64_t most) const {
  if (is_confirmed_) return std::nullopt;
  const uint64_t passed = most_passed();
  if (refutations_ == 0 && (!winds_up_ || passed == 0)) {
    if (const auto probe = NextShortProbe(most)) return probe;
  }
  return passed == 0 ? std::nullopt : std::optional(Probe{passed, true});
}

std::optional<LimitSearch::Probe> LimitSearch::NextShortProbe(uint64_t most) const {
  if (tallies_.empty()) return Probe{std::clamp<uint64_t>(start_, 1, most)};
  for (const auto& [size, tally] : tallies_) {
    if (tally.is_open()) return Probe{size};
  }
  if (const auto size = NextNewSize(most)) return Probe{*size};
  const auto failed = least_failed();
  if (!failed) return std::nullopt;
  for (const uint64_t size : {*failed, most_passed()}) {
    if (size > 0 && tallies_.at(size).probes == 1) return Probe{size};
  }
  return std::nullopt;
}

void LimitSearch::Add(const Probe& probe, Outcome outcome, double guess) {
  Tally& tally = tallies_[probe.size];
  tally.guess = guess;
  if (!probe.confirms) {
    ++tally.probes;
    tally.votes += (Passes(outcome) ? 1 : -1) * (IsClear(outcome) ? kDecidingVotes : 1);
    return;
  }
  is_confirmed_ = Passes(outcome);
  if (!is_confirmed_) Refute(probe.size);
}

// From the fourth on, the steps down double, or a blurred limit would take for ever.
void LimitSearch::Refute(uint64_t size) {
  const double step = std::pow(1 + kBracketWidth, std::pow(2, std::max(0, ++refutations_ - 3)));
  const auto lower = static_cast<uint64_t>(static_cast<double>(size) / step);
  const uint64_t next = size > 1 ? std::max<uint64_t>(lower, 1) : 0;
  tallies_.erase(tallies_.lower_bound(next), tallies_.find(size));
  tallies_[size].votes = -kDecidingVotes;
  if (next > 0) tallies_[next].votes = kDecidingVotes;
}

uint64_t LimitSearch::most_passed() const {
  uint64_t most = 0;
  for (const auto& [size, tally] : tallies_) {
    if (tally.has_failed()) break;
    if (tally.has_passed()) most = size;
  }
  return most;
}

std::optional<uint64_t> LimitSearch::least_failed() const {
  for (const auto& [size, tally] : tallies_) {
    if (tally.has_failed()) return size;
  }
  return std::nullopt;
}

std::optional<uint64_t> LimitSearch::NextNewSize(uint64_t most) const {
  const uint64_t passed = most_passed();
  const std::optional<uint64_t> failed = least_failed();
  if (!failed) {
    if (passed >= most) return std::nullopt;
    // A guess from afar is too high, since more tenants miss more, and each takes time to make.
    const double guess = tallies_.at(passed).guess;
    const double most_factor = std::clamp(std::sqrt(guess / static_cast<double>(passed)), 2.0, 4.0);
    return std::clamp(Toward(guess, passed, 1.2, most_factor), passed + 1, most);
  }
  if (*failed == passed + 1) return std::nullopt;
  if (passed == 0) {
    const uint64_t lower = Toward(tallies_.at(*failed).guess, *failed, 1.0 / 8, 1 / 1.5);
    return std::clamp<uint64_t>(lower, 1, *failed - 1);
  }
  const auto low = static_cast<double>(passed);
  const auto high = static_cast<double>(*failed);
  if (high <= low * (1 + kBracketWidth)) return std::nullopt;
  return std::clamp<uint64_t>(std::llround(std::sqrt(low * high)), passed + 1, *failed - 1);
}

}  // namespace mtbench
