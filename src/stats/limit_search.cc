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
  if (tallies_.empty()) return Probe{std::clamp<uint64_t>(start_, 1, most)};
  for (const auto& [size, tally] : tallies_) {
    if (tally.is_open()) return Probe{size};
  }
  if (const auto size = NextNewSize(most)) return Probe{*size};

  if (const auto failed = least_failed()) {
    const Tally& tally = tallies_.at(*failed);
    if (tally.probes == 1 && !tally.is_refuted()) return Probe{*failed};
  }
  const uint64_t passed = most_passed();
  if (passed == 0 || tallies_.at(passed).is_confirmed) return std::nullopt;
  return Probe{passed, true};
}

void LimitSearch::Add(const Probe& probe, Outcome outcome, double guess) {
  Tally& tally = tallies_[probe.size];
  tally.guess = guess;
  if (probe.confirms) {
    ++tally.confirmations;
    tally.is_confirmed =
        outcome == Outcome::kClearPass || (Passes(outcome) && tally.passed_confirmation);
    tally.passed_confirmation = Passes(outcome);
    return;
  }
  const bool is_clear = outcome == Outcome::kClearPass || outcome == Outcome::kClearFail;
  ++tally.probes;
  tally.votes += (Passes(outcome) ? 1 : -1) * (is_clear ? kDecidingVotes : 1);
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
    return std::clamp(Toward(tallies_.at(passed).guess, passed, 1.2, 4), passed + 1, most);
  }
  if (*failed == passed + 1) return std::nullopt;
  if (passed == 0) {
    const uint64_t lower = Toward(tallies_.at(*failed).guess, *failed, 1.0 / 8, 1 / 1.5);
    return std::clamp<uint64_t>(lower, 1, *failed - 1);
  }
  const auto low = static_cast<double>(passed);
  const auto high = static_cast<double>(*failed);
  if (high <= low * (1 + Tolerance())) return std::nullopt;
  return std::clamp<uint64_t>(std::llround(std::sqrt(low * high)), passed + 1, *failed - 1);
}

// Where confirmations keep failing, the limit is blurred, and small steps would take for ever.
double LimitSearch::Tolerance() const {
  const auto refuted =
      std::ranges::count_if(tallies_, [](const auto& each) { return each.second.is_refuted(); });
  return kBracketWidth * std::pow(2, std::max<double>(0, static_cast<double>(refuted) - 1));
}

}  // namespace mtbench
