#pragma once

#include "mtbench/results/conclusions.h"
#include "mtbench/stats/intervals.h"

namespace mtbench {

// What the rows of a paired comparison have in addition.

// In the rows of both sides.
inline constexpr Metric kRounds{"rounds", Unit::kCount, Better::kNeither, "rounds"};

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

  // The rate; latencies, where the rate was fixed; the one figure that a search was for; or the
  // time of a job.
  enum class Of { kRates, kLatencies, kAnswers, kTimes };

  Of of = Of::kRates;
  std::vector<const Metric*> metrics;
  std::vector<Entry> entries;
};

// For each kind of row that was measured more than once. Borrows the rows.
std::vector<Comparison> CompareRows(const Rows& rows);

}  // namespace mtbench
