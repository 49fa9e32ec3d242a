#pragma once

#include "mtbench/results/result.h"
#include "mtbench/stats/intervals.h"

namespace mtbench {

// What a report opens with: a whole sentence, from the medians of a row's repetitions.
struct Headline {
  Finding finding;
  std::string row;         // Whose figures back it.
  std::string apart;       // What tells that row's case from the others of a sweep.
  std::string spread{};    // How well it is known, unless the sentence says so itself.
  bool is_answer = false;  // Whether it is what somebody decides by. The others then come later.
};

// What the trials of a run show together.
struct Conclusions {
  Headline& AddHeadline(const Row& row, Finding finding);
  // With the spread of the figure that it rests on.
  Headline& AddHeadline(const Row& row, Finding finding, const Metric& metric,
                        std::string_view member = "");
  // How fast a measured row's operations went. `done` is such as "created".
  void AddPace(const Row& row, std::string_view done);

  std::vector<Headline> headlines;
  std::vector<Headline> trust{};  // How far the answers hold.
  std::vector<Action> actions{};
  Findings over_all_cases{};
};

// The headlines that a row of any mode can have: that it was not completed, or was overloaded.
void ConcludeProblems(const Row& row, Conclusions& conclusions);

// Recommends the fastest of the settings, layouts or engines that were compared, if it is clearly
// faster than the first.
void ConcludeChoices(const Rows& rows, Conclusions& conclusions);

// A time that one row gives for something.
struct Cost {
  std::string name;
  const Row* row;
  double micros;
  bool is_over_budget = false;  // If so, `micros` is the budget.
};

// For each name that was measured at several sizes of catalog, gives its time at each, and whether
// that is constant, linear or worse. Rows that differ in another label are kept apart.
void ConcludeScaling(const std::vector<Cost>& costs, Conclusions& conclusions);
// The same for one figure of the rows that have it, under the names of their phases.
void ConcludeScaling(const std::vector<const Row*>& rows, const Metric& time,
                     Conclusions& conclusions);

// What the rows of a paired comparison have in addition.

// In the rows of both sides.
inline constexpr Metric kRounds{"rounds", kCount, kNeither, "rounds"};
// In the second side's row of the phase that decides when the comparison ends.
inline constexpr Metric kPrecise{"precision_reached", kFlag, kHigher, "precision reached"};

// A figure of the second side over that of the first, with its interval.
struct PairedRatio {
  void Set(const Estimate& ratio, Figures& figures) const;
  // Over the row's repetitions. Nothing unless it is of a second side.
  std::optional<Estimate> Of(const Row& row) const;

  Member member;
};

inline constexpr PairedRatio kRateRatio{{"", "rate"}};
inline constexpr PairedRatio kP50Ratio{{"p50_", "p50"}};
inline constexpr PairedRatio kP99Ratio{{"p99_", "p99"}};
inline constexpr PairedRatio kServerCpuRatio{{"server_cpu_", "server CPU/op"}};
inline constexpr PairedRatio kSyncsRatio{{"syncs_", "syncs/op"}};

// Has the facts `side` and `base`, which name the two.
inline constexpr FindingKind kPaired{"paired", "Paired", "{side} over {base}, with 95% intervals:"};

// Adds one more round of a side to the rows of the earlier ones. Measurements and counts of mishaps
// add up, other figures are means by operations, and findings are the latest round's.
void AddRound(TrialReport round, TrialReport& total);

// Says how a second side did against the first.
void ConcludePair(const Row& row, Conclusions& conclusions);

// Rows of one mode and phase, each set against the first of them; or the two sides of a pair.
struct Comparison {
  struct Entry {
    std::string Differences() const { return Spell(InShort(differences, row->name().shortened)); }

    const Row* row;
    Labels differences;  // Its labels, without those that all entries share.
    std::vector<std::optional<Estimate>> ratios;  // One for each metric.
  };

  // The rate; latencies, where the rate was fixed; a search's answer; or the time of a job.
  enum class Of { kRates, kLatencies, kAnswers, kTimes };

  Of of = Of::kRates;
  std::vector<const Metric*> metrics;
  std::vector<Entry> entries;
};

// For each kind of row that was measured more than once. Borrows the rows.
std::vector<Comparison> CompareRows(const Rows& rows);

}  // namespace mtbench
