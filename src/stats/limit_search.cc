#include "mtbench/stats/limit_search.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "mtbench/base/units.h"

namespace mtbench {
namespace {

// Of a bracket, its top over its bottom.
constexpr double kWidthForShortProbes = 2.1;
constexpr double kSuspectWidth = 1.5;
constexpr double kLastWidth = 1.1;

// A guess is a rate at saturation, and a queue grows long somewhat before that.
constexpr double kBelowGuess = 0.85;

uint64_t Toward(double guess, uint64_t size, double least_factor, double most_factor) {
  const auto from = static_cast<double>(size);
  return std::llround(std::clamp(kBelowGuess * guess, from * least_factor, from * most_factor));
}

}  // namespace

std::optional<LimitSearch::Probe> LimitSearch::Next(uint64_t most) const {
  if (doubted_) return Probe{*doubted_};
  if (verdicts_.empty()) return Probe{std::clamp<uint64_t>(start_, 1, most)};
  const uint64_t passed = most_passed();
  if (const std::optional<uint64_t> failed = least_failed()) return Between(passed, *failed, most);
  if (winds_up_ || passed >= most) return Confirm(passed);

  // A guess from afar is too high, since more tenants miss more, and each takes time to make.
  const double guess = verdicts_.at(passed).guess;
  const double most_factor = std::clamp(std::sqrt(guess / static_cast<double>(passed)), 2.0, 4.0);
  return Probe{std::clamp(Toward(guess, passed, 1.2, most_factor), passed + 1, most)};
}

double LimitSearch::last_width() const { return winds_up_ ? kLastWidthInHaste : kLastWidth; }

std::optional<LimitSearch::Probe> LimitSearch::Between(uint64_t passed, uint64_t failed,
                                                       uint64_t most) const {
  const Verdict& top = verdicts_.at(failed);
  if (passed == 0) {
    if (failed == 1) return Confirm(failed);
    // Where only a long probe has failed, the limit is near, and a short one would not see it.
    const double least_fall = top.is_long ? kLastWidthInHaste : kSuspectWidth;
    const uint64_t size = Toward(top.guess, failed, 1.0 / 8, 1 / least_fall);
    return Probe{std::clamp<uint64_t>(size, 1, failed - 1), top.is_long};
  }
  const double width = Ratio(failed, passed);
  const bool is_narrow = failed == passed + 1 || width <= last_width();
  // So near the limit of short probes, that of long ones is likely below the whole bracket.
  const bool is_suspect = !top.is_long && width <= kSuspectWidth;
  if (const auto probe = Confirm(passed); probe && (is_narrow || is_suspect || winds_up_))
    return probe;
  if (is_narrow) return top.is_long ? Corroborate(failed, most) : Confirm(failed);

  const uint64_t middle = std::llround(static_cast<double>(passed) * std::sqrt(width));
  return Probe{std::clamp(middle, passed + 1, failed - 1),
               top.is_long || winds_up_ || width <= kWidthForShortProbes};
}

std::optional<LimitSearch::Probe> LimitSearch::Confirm(uint64_t size) const {
  return verdicts_.at(size).is_long ? std::nullopt : std::optional(Probe{size, true});
}

// Stalls that come with the load spare a run now and then. So it takes two passes to overturn a
// failure: one with more load, and then one at its own size.
std::optional<LimitSearch::Probe> LimitSearch::Corroborate(uint64_t failed, uint64_t most) const {
  if (verdicts_.at(failed).failures > 1) return std::nullopt;
  const uint64_t near =
      std::min<uint64_t>(most, std::ceil(static_cast<double>(failed) * last_width()));
  const auto above = verdicts_.upper_bound(failed);
  if (above == verdicts_.end() || above->first > near) return Probe{near, true};
  if (!above->second.passes) return std::nullopt;
  return Confirm(above->first).value_or(Probe{failed, true});
}

void LimitSearch::Add(const Probe& probe, Outcome outcome, double guess) {
  const bool is_second_try = std::exchange(doubted_, std::nullopt).has_value();
  if (outcome == Outcome::kCloseFail && !probe.is_long && !is_second_try) {
    doubted_ = probe.size;
  } else {
    Verdict& verdict = verdicts_[probe.size];
    verdict = {Passes(outcome), probe.is_long, guess, verdict.failures + (Passes(outcome) ? 0 : 1)};
  }
}

uint64_t LimitSearch::most_passed() const {
  uint64_t most = 0;
  for (const auto& [size, verdict] : verdicts_) {
    if (!verdict.passes) break;
    most = size;
  }
  return most;
}

std::optional<uint64_t> LimitSearch::least_failed() const {
  for (const auto& [size, verdict] : verdicts_) {
    if (!verdict.passes) return size;
  }
  return std::nullopt;
}

}  // namespace mtbench
