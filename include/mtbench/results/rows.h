#pragma once

#include <deque>
#include <optional>
#include <string_view>
#include <vector>

#include "mtbench/results/result.h"

namespace mtbench {

// The repetitions of one row.
struct Row {
  const Result& first() const { return *results.front(); }
  const RowName& name() const { return first().name; }

  // From the repetitions that are whole measurements: the figures, and their median.
  std::vector<double> Values(const Metric& metric, std::string_view member = "") const;
  std::optional<double> Typical(const Metric& metric, std::string_view member = "") const;
  // Whether a flag is set in any repetition.
  bool Flags(const Metric& metric) const;
  bool is_measured() const { return !whole.empty(); }

  std::vector<const Result*> results;  // Borrowed from the reports.
  std::vector<Figures> whole;
};

using Rows = std::vector<Row>;

// In the order in which the names first appear.
Rows GroupRows(const std::deque<TrialReport>& reports);

}  // namespace mtbench
