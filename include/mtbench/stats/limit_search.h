#pragma once

#include <cstdint>
#include <map>
#include <optional>

namespace mtbench {

// Looks for the largest size that passes a test which is noisy, and need not be monotonic.
//
// It grows until a size fails, and then bisects. A close call is repeated. Before it ends, both
// ends of the bracket are tried once more, and the lower one is confirmed by a longer probe. If
// that fails, short probes have proved too mild, and it goes down with long ones alone. A size
// counts as passed only below all that failed.
class LimitSearch {
 public:
  enum class Outcome { kClearFail, kCloseFail, kClosePass, kClearPass };

  struct Probe {
    uint64_t size = 0;
    bool confirms = false;
  };

  explicit LimitSearch(uint64_t start) : start_(start) {}

  // Nothing once it has ended. `most` is at least 1, and no less than any size that was probed.
  std::optional<Probe> Next(uint64_t most) const;
  // `guess` is where the probe suggests that the limit lies. It only saves steps.
  void Add(const Probe& probe, Outcome outcome, double guess);
  // From now on, once any size has passed, it only confirms.
  void WindUp() { winds_up_ = true; }

  uint64_t most_passed() const;  // 0 if none did.
  std::optional<uint64_t> least_failed() const;
  bool is_confirmed() const { return is_confirmed_; }

 private:
  struct Tally {
    bool is_open() const;
    bool has_passed() const { return !is_open() && votes > 0; }
    bool has_failed() const { return !is_open() && votes <= 0; }

    int votes = 0;
    int probes = 0;
    double guess = 0;
  };

  std::optional<Probe> NextShortProbe(uint64_t most) const;
  std::optional<uint64_t> NextNewSize(uint64_t most) const;
  void Refute(uint64_t size);

  uint64_t start_;
  std::map<uint64_t, Tally> tallies_;
  int refutations_ = 0;
  bool winds_up_ = false;
  bool is_confirmed_ = false;
};

inline bool Passes(LimitSearch::Outcome outcome) {
  return outcome >= LimitSearch::Outcome::kClosePass;
}

inline bool IsClear(LimitSearch::Outcome outcome) {
  return outcome == LimitSearch::Outcome::kClearPass || outcome == LimitSearch::Outcome::kClearFail;
}

}  // namespace mtbench
