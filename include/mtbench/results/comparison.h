#pragma once

#include <optional>
#include <vector>

#include "mtbench/results/rows.h"
#include "mtbench/stats/intervals.h"

namespace mtbench {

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
