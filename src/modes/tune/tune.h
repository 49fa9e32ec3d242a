#pragma once

#include "modes/tune/candidates.h"
#include "mtbench/stats/pairs.h"

namespace mtbench {

// One round of a paired comparison.
struct PairedRound {
  std::array<Observation, 2> sides;
  RoundRatio ratio{};  // Of the rates.
};

// Where settings are tried. Each try begins with the same data and a new start.
class Testbed {
 public:
  virtual ~Testbed() = default;

  // With the starting settings.
  virtual Observation Look() = 0;
  // Nothing if `other` takes more than `memory`, which is found out before `base` is started if
  // the round's number is even.
  virtual std::optional<PairedRound> Play(const Settings& base, const Settings& other, size_t round,
                                          std::optional<uint64_t> memory) = 0;
  virtual Duration Spent() const = 0;
};

// Two settings, compared in one round or more.
struct PairedTest {
  // Whether the second is shown to be faster, by enough to matter.
  bool shows_gain() const;
  // Whether it is not, and yet the interval has room for a gain that nobody would want to miss.
  bool is_inconclusive() const;
  Estimate gain() const { return EstimateOverRounds(ratios); }
  double AddedMemory() const;
  void Add(const PairedRound& played);

  std::vector<RoundRatio> ratios;
  // Each with the measurements of all rounds, and the most memory of any.
  std::vector<Observation> sides;
};

// One thing that was tried.
struct Attempt {
  enum class Result { kHelps, kNoClearGain, kInconclusive, kTooMuchMemory, kNeeded, kRodeAlong };

  Settings change;
  Result result;
  std::string evidence{};
  std::optional<PairedTest> test{};
};

struct Tuning {
  Observation start;
  std::vector<Attempt> attempts{};
  std::vector<Settings> untried{};  // For lack of time.
  // What the evidence spoke for, and a limit cut down or ruled out.
  std::vector<Settings> beyond_descriptors{};
  std::vector<Settings> beyond_memory{};
  // If it shows a gain, `kept` holds. Nothing if there was nothing to confirm.
  std::optional<PairedTest> confirmation{};
  Settings kept{};
  // For each of those: all the others, against all.
  std::map<std::string, PairedTest> merits{};
  std::optional<PairedTest> relaxed{};  // What weaker durability would add.
};

struct TuningPlan {
  Demand demand;
  Duration budget;
  WorkGoal work{};
  Settings relaxation{};  // Empty if there is none to try.
  std::function<void(const Attempt&)> on_attempt = [](const Attempt&) {};
};

// Tries what the evidence speaks for, one change at a time, and keeps those that help. Then takes
// each away again, and measures what is left afresh. It begins no try that would take it past the
// budget, going by the rounds so far, and none at all if the load does not do its work.
Tuning Tune(Testbed& testbed, const TuningPlan& plan);

// With the settings that were kept.
const Observation& BestOf(const Tuning& tuning);

Finding DescribeAttempt(const Attempt& attempt);
void ReportTuning(const Tuning& tuning, const TuningPlan& plan, Result& row);
std::vector<Action> AdviseOnTuning(const Tuning& tuning, const TuningPlan& plan);
void ConcludeTuning(const Row& row, Conclusions& conclusions);

// The content of tuned.cnf.
std::string WriteOptionFile(const Tuning& tuning, const Demand& demand);

}  // namespace mtbench
