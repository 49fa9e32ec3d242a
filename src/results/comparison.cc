#include "mtbench/results/comparison.h"

#include "mtbench/results/paired.h"

namespace mtbench {
namespace {

Labels SharedLabels(const std::vector<const Row*>& rows) {
  Labels shared = rows.front()->name().labels;
  for (const Row* row : rows)
    std::erase_if(
        shared, [&](const auto& label) { return row->name().Label(label.first) != label.second; });
  return shared;
}

std::optional<Estimate> RatioOf(const Metric& metric, const Row& base, const Row& row) {
  if (base.Flags(metric::kLowerBound) || row.Flags(metric::kLowerBound)) return std::nullopt;
  if (&row == &base) return Estimate{1};
  if (!row.Flags(kRounds)) return EstimateRatio(base.Values(metric), row.Values(metric));
  if (&metric == &metric::kP50) return kP50Ratio.Of(row);
  if (&metric == &metric::kP99) return kP99Ratio.Of(row);
  const std::optional<Estimate> rate = kRateRatio.Of(row);
  if (!rate || &metric == &metric::kRate) return rate;
  const auto [low, high] = rate->interval.value();
  return Estimate{1 / rate->value, Interval{1 / high, 1 / low}};  // Of the time.
}

Comparison ChooseMetrics(const Row& base) {
  using enum Comparison::Of;
  const Metric* judged_by = base.first().judged_by;
  if (judged_by->unit == Unit::kCount || judged_by->unit == Unit::kNumber)
    return {kAnswers, {judged_by}};
  if (judged_by == &metric::kWallTime) return {kTimes, {judged_by}};
  if (base.Flags(metric::kTargetRate)) return {kLatencies, {&metric::kP50, &metric::kP99}};
  return {kRates, {&metric::kRate}};
}

Comparison Compare(const std::vector<const Row*>& alike) {
  const Row& base = *alike.front();
  Comparison comparison = ChooseMetrics(base);

  const Labels shared = SharedLabels(alike);
  for (const Row* row : alike) {
    Comparison::Entry entry{row, row->name().labels};
    for (const auto& label : shared) std::erase(entry.differences, label);
    for (const Metric* metric : comparison.metrics)
      entry.ratios.push_back(RatioOf(*metric, base, *row));
    comparison.entries.push_back(std::move(entry));
  }
  return comparison;
}

}  // namespace

std::vector<Comparison> CompareRows(const Rows& rows) {
  std::vector<std::vector<const Row*>> kinds;
  std::map<std::string, size_t> places;
  for (const Row& row : rows) {
    if (!row.is_measured() || !row.first().summarised) continue;
    const bool begins_pair = row.Flags(kRounds) && !kRateRatio.Of(row);
    if (begins_pair) places.erase(row.name().Kind());
    const auto [place, is_new] = places.try_emplace(row.name().Kind(), kinds.size());
    (is_new ? kinds.emplace_back() : kinds[place->second]).push_back(&row);
  }
  std::vector<Comparison> comparisons;
  for (const std::vector<const Row*>& alike : kinds) {
    if (alike.size() > 1 || alike.front()->results.size() > 1)
      comparisons.push_back(Compare(alike));
  }
  return comparisons;
}

}  // namespace mtbench
