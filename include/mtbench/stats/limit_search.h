#pragma once

#include <cstdint>
#include <map>
#include <optional>

namespace mtbench {

// Looks for the largest size that passes a test which is noisy, and need not be monotonic.
//
// It grows until a size fails, and then bisects. A close call is repeated. Before it ends, the size
// that failed is tried once more, and the one that passed is confirmed by a longer probe. If either
// turns out otherwise, the search goes on. A size counts as passed only below all that failed.
class LimitSearch {
 public:
  enum class Outcome { kClearFail, kCloseFail, kClosePass, kClearPass };

  struct Probe {
    uint64_t size = 0;
    bool confirms = false;
  };

  explicit LimitSearch(uint64_t start) : start_(start) {}

  // Nothing once it has ended. `most` is at least 1, and no less than any size that it has given.
  std::optional<Probe> Next(uint64_t most) const;
  // `guess` is where the probe suggests that the limit lies. It only saves steps.
  void Add(const Probe& probe, Outcome outcome, double guess);

  uint64_t most_passed() const;  // 0 if none did.
  std::optional<uint64_t> least_failed() const;

 private:
  struct Tally {
    bool is_open() const;
    bool has_passed() const { return !is_open() && votes > 0 && !is_refuted(); }
    bool has_failed() const { return !is_open() && !has_passed(); }
    bool is_refuted() const { return !is_confirmed && confirmations == 2; }

    int votes = 0;
    int probes = 0;
    int confirmations = 0;
    bool passed_confirmation = false;  // The latest one.
    bool is_confirmed = false;
    double guess = 0;
  };

  std::optional<uint64_t> NextNewSize(uint64_t most) const;
  double Tolerance() const;

  uint64_t start_;
  std::map<uint64_t, Tally> tallies_;
};

inline bool Passes(LimitSearch::Outcome outcome) {
  return outcome >= LimitSearch::Outcome::kClosePass;
}

}  // namespace mtbench
