#include "mtbench/results/conclusions.h"
#include "mtbench/stats/pairs.h"

namespace mtbench {
namespace {

constexpr Metric kRatio{"{}ratio", kNumber, kNeither, "ratio of {}"};
constexpr Metric kRatioLow{"{}ratio_low", kNumber, kNeither, "ratio of {}, at least"};
constexpr Metric kRatioHigh{"{}ratio_high", kNumber, kNeither, "ratio of {}, at most"};

constexpr FindingKind kSidesDiffer{
    "paired", "",
    "{side} had {ratio} times the {figure} of {base}[ in {phase}] ({low} to {high})."};
constexpr FindingKind kSidesAlike{"paired", "",
                                  "No difference was shown: {side} had {low} to {high} times the "
                                  "{figure} of {base}[ in {phase}]."};

// `weight` is the later figure's share of all operations.
double Blend(const Metric& metric, double earlier, double later, double weight) {
  if (metric.unit == Unit::kFlag) return std::max(earlier, later);
  if (metric.unit == Unit::kCount) return metric.better == Better::kLower ? earlier + later : later;
  return earlier + weight * (later - earlier);
}

void AddEarlierRounds(const Result& earlier, Result& result) {
  // A round that failed before it measured has only its error to add.
  if (result.error && result.unit.empty() && earlier.measurement.operations > 0) {
    const std::optional<std::string> error = std::exchange(result, earlier).error;
    result.error = error;
    return;
  }
  const uint64_t operations = result.measurement.operations;
  result.measurement.Append(earlier.measurement);
  if (earlier.measurement.operations > 0)
    result.measurement.timeline = {};  // Rounds have no trend.
  const double weight = Ratio(operations, result.measurement.operations);
  result.figures.Merge(earlier.figures, [&](const Metric& metric, double own, double other) {
    return Blend(metric, other, own, weight);
  });
  result.errors += earlier.errors;
  for (const Finding& doubt : earlier.doubts) {
    if (!Includes(result.doubts, doubt.kind, &Finding::kind)) result.doubts.push_back(doubt);
  }
  result.profiles.insert(result.profiles.begin(), earlier.profiles.begin(), earlier.profiles.end());
  // A rare transaction need not come up in every round.
  if (earlier.measurement.operations > 0 && !result.name.phase.empty()) result.error.reset();
}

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
  return rate->Inverse();  // Of the time.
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

void PairedRatio::Set(const Estimate& ratio, Figures& figures) const {
  figures.Set(kRatio, ratio.value, member);
  figures.Set(kRatioLow, ratio.low(), member);
  figures.Set(kRatioHigh, ratio.high(), member);
}

std::optional<Estimate> PairedRatio::Of(const Row& row) const {
  std::vector<Estimate> ratios;
  for (const Figures& figures : row.whole) {
    const auto find = [&](const Metric& metric) { return figures.Find(metric, member.key); };
    if (const auto ratio = find(kRatio))
      ratios.push_back({*ratio, Interval{find(kRatioLow).value(), find(kRatioHigh).value()}});
  }
  if (ratios.empty()) return std::nullopt;
  return CombineRatios(ratios);
}

void AddRound(TrialReport round, TrialReport& total) {
  for (Result& result : round.results) {
    Result* earlier = FirstWith(total.results, &Result::phase, result.phase());
    if (earlier == nullptr) earlier = &total.results.emplace_back();
    AddEarlierRounds(*earlier, result);
    *earlier = std::move(result);
  }
  total.context.merge(round.context);
  if (!round.findings.empty()) total.findings = std::move(round.findings);
}

void ConcludePair(const Row& row, Conclusions& conclusions) {
  const Finding* sides = FirstWith(row.first().findings, &Finding::kind, &kPaired);
  const PairedRatio& judged = row.Flags(metric::kTargetRate) ? kP99Ratio : kRateRatio;
  const std::optional<Estimate> ratio = judged.Of(row);
  if (sides == nullptr || !ratio) return;
  Finding verdict(ratio->interval.value().Holds(1) ? kSidesAlike : kSidesDiffer, sides->facts);
  Extend(verdict.facts, {"phase"_a = row.name().phase, "figure"_a = judged.member.title});
  conclusions.AddHeadline(row, verdict.With("ratio", *ratio, as::Fine));
}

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
