#pragma once

#include <cstdint>
#include <map>
#include <optional>

namespace mtbench {

// Looks for the largest size that passes a test which is noisy, and need not be monotonic.
//
// A short probe is cheap, but mild: it misses what happens only now and then. So short probes only
// grow the size until one fails, and long ones bisect from there. Both ends of the last bracket
// have had a long probe. A size counts as passed only below all that failed, so one stall must not
// decide that: the failure that ends the search needs a second, at its size or just above.
class LimitSearch {
 public:
  enum class Outcome { kClearFail, kCloseFail, kClosePass, kClearPass };

  struct Probe {
    uint64_t size = 0;
    bool is_long = false;
  };

  // The top over the bottom of the last bracket, once the search winds up.
  static constexpr double kLastWidthInHaste = 1.25;

  explicit LimitSearch(uint64_t start) : start_(start) {}

  // Nothing once it has ended. `most` is at least 1, and no less than any size that was probed.
  std::optional<Probe> Next(uint64_t most) const;
  // `guess` is where the probe suggests that the limit lies. It only saves steps.
  void Add(const Probe& probe, Outcome outcome, double guess);
  // From now on it grows no further, first makes sure of what has passed, and ends with a wider
  // bracket.
  void WindUp() { winds_up_ = true; }

  uint64_t most_passed() const;  // 0 if none did.
  std::optional<uint64_t> least_failed() const;

 private:
  // The latest of a size.
  struct Verdict {
    bool passes = false;
    bool is_long = false;
    double guess = 0;
    int failures = 0;  // Of all its probes.
  };

  double last_width() const;
  std::optional<Probe> Between(uint64_t passed, uint64_t failed, uint64_t most) const;
  std::optional<Probe> Confirm(uint64_t size) const;
  std::optional<Probe> Corroborate(uint64_t failed, uint64_t most) const;

  uint64_t start_;
  std::map<uint64_t, Verdict> verdicts_;
  std::optional<uint64_t> doubted_;  // A short probe has just failed there, by little.
  bool winds_up_ = false;
};

inline bool Passes(LimitSearch::Outcome outcome) {
  return outcome >= LimitSearch::Outcome::kClosePass;
}

inline bool IsClear(LimitSearch::Outcome outcome) {
  return outcome == LimitSearch::Outcome::kClearPass || outcome == LimitSearch::Outcome::kClearFail;
}

}  // namespace mtbench
