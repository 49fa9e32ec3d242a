#pragma once

#include "modes/goals.h"
#include "modes/tune/candidates.h"

namespace mtbench {

// Two settings, compared in one round or more.
struct Contest {
  // Whether the second is shown to be faster, by enough to matter.
  bool is_won() const;
  // Whether it is not, and yet the interval has room for a gain that nobody would want to miss.
  bool is_inconclusive() const;
  Estimate gain() const { return EstimateOverRounds(ratios); }
  double AddedMemory() const;
  void Add(const Bout& bout);

  std::vector<RoundRatio> ratios;
  // Each with the measurements of all rounds, and the most memory of any.
  std::vector<Showing> sides;
};

// One thing that was tried.
struct Attempt {
  enum class Result { kHelps, kNoClearGain, kInconclusive, kTooMuchMemory, kNeeded, kRodeAlong };

  Settings change;
  Result result;
  std::string evidence{};
  std::optional<Contest> contest{};
};

struct Tuning {
  Showing start;
  std::vector<Attempt> attempts{};
  std::vector<Settings> untried{};  // For lack of time.
  // What the evidence spoke for, and a limit cut down or ruled out.
  std::vector<Settings> beyond_descriptors{};
  std::vector<Settings> beyond_memory{};
  // If it is won, `kept` holds. Nothing if there was nothing to confirm.
  std::optional<Contest> confirmation{};
  Settings kept{};
  // For each of those: all the others, against all.
  std::map<std::string, Contest> merits{};
  std::optional<Contest> relaxed{};  // What weaker durability would add.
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
Tuning Tune(Arena& arena, const TuningPlan& plan);

}  // namespace mtbench
