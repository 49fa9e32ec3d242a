#include "mtbench/results/rows.h"

#include <algorithm>

#include "mtbench/stats/sample.h"

namespace mtbench {

std::vector<double> Row::Values(const Metric& metric, std::string_view member) const {
  std::vector<double> values;
  for (const Figures& figures : whole) {
    if (const auto value = figures.Find(metric, member)) values.push_back(*value);
  }
  return values;
}

std::optional<double> Row::Typical(const Metric& metric, std::string_view member) const {
  const std::vector<double> values = Values(metric, member);
  if (values.empty()) return std::nullopt;
  return Median(values);
}

bool Row::Flags(const Metric& metric) const {
  return std::any_of(results.begin(), results.end(),
                     [&](const Result* result) { return result->figures.Find(metric) > 0; });
}

Rows GroupRows(const std::deque<TrialReport>& reports) {
  Rows rows;
  std::map<std::string, size_t> places;
  for (const TrialReport& report : reports) {
    for (const Result& result : report.results) {
      const auto [place, is_new] = places.try_emplace(result.name.Text(), rows.size());
      Row& row = is_new ? rows.emplace_back() : rows[place->second];
      row.results.push_back(&result);
      if (!result.error) row.whole.push_back(result.AllFigures());
    }
  }
  return rows;
}

}  // namespace mtbench
