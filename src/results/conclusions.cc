#include "mtbench/results/conclusions.h"

#include <set>

namespace mtbench {
namespace {

constexpr FindingKind kPace{
    "pace", "",
    "{operations} {unit}s were {done} at {rate} a second[, which is {tenants} tenants]; 1 [{step} "
    "]in 100 took over {p99}, against a median of {p50}."};
constexpr auto kNotCompleted =
    ProblemKind("not_completed", "", "Not completed, with {operations} done: {reason}.");
constexpr auto kDidNotKeepUp =
    ProblemKind("overloaded", "", "The server did not keep up with {rate} a second.");

std::string RangeOf(const std::vector<double>& values, Unit unit) {
  const auto [low, high] = std::ranges::minmax(values);
  return fmt::format("{} to {}{}", as::Usual(unit, low).Text(), as::Usual(unit, high).Text(),
                     unit == Unit::kPerSecond ? " a second" : "");
}

std::string SpreadOf(const Row& row, const Metric& metric, std::string_view member) {
  if (const std::vector<double> values = row.Values(metric, member); values.size() > 1)
    return fmt::format("{} runs gave {}.", values.size(), RangeOf(values, metric.unit));
  if (row.Flags(kRounds)) return "Only its ratio to the other side has an interval.";
  const std::vector<double> fifths = row.first().measurement.Trend();
  if (&metric == &metric::kRate && !fifths.empty())
    return fmt::format("Measured once; its fifths ran at {}.", RangeOf(fifths, metric.unit));
  return "Measured once; --benchmark_repetitions shows the spread.";
}

constexpr FindingKind kScaling{"scaling", "Scaling", "{variant}\ntables                {sizes}"};
constexpr FindingKind kGrowthKnown{"growth", "",
                                   "{name:<22}{latencies}  {growth} (exponent {exponent})"};
constexpr auto kGrowthOverBudget =
    ProblemKind("growth_unknown", "", "{name:<22}{latencies}  over the budget");
constexpr auto kSizesTooClose =
    CaveatKind("growth_unknown", "", "{name:<22}{latencies}  sizes too close to tell");

using BySize = std::map<uint64_t, Cost>;

// With room for "17 min 13 s".
std::string InColumn(std::string_view text) { return fmt::format(" {:>11}", text); }

uint64_t SizeOf(const Cost& cost) { return NumberIn(cost.row->name().Label("tables")); }

// The labels that change with the size, and only with that.
std::set<std::string> LabelsOfSize(const std::vector<Cost>& costs) {
  std::map<std::string, std::map<uint64_t, std::set<std::string>>> values;
  for (const Cost& cost : costs) {
    for (const auto& [key, value] : cost.row->name().labels)
      values[key][SizeOf(cost)].insert(value);
  }
  std::set<std::string> keys;
  for (const auto& [key, by_size] : values) {
    const auto is_single = [](const auto& size) { return size.second.size() == 1; };
    if (std::ranges::all_of(by_size, is_single) &&
        by_size.begin()->second != by_size.rbegin()->second)
      keys.insert(key);
  }
  return keys;
}

// By the other labels, then by name in the order of the run.
std::map<std::string, std::vector<BySize>> Arrange(const std::vector<Cost>& costs) {
  const std::set<std::string> of_size = LabelsOfSize(costs);
  std::map<std::string, std::vector<BySize>> variants;
  for (const Cost& cost : costs) {
    Labels others = InShort(cost.row->name().labels, cost.row->name().shortened);
    std::erase_if(others, [&](const Label& label) { return of_size.contains(label.first); });
    std::vector<BySize>& named = variants[Spell(others)];

    const auto name_of = [](const BySize& known) { return known.begin()->second.name; };
    BySize* sizes = FirstWith(named, name_of, cost.name);
    (sizes != nullptr ? *sizes : named.emplace_back()).insert({SizeOf(cost), cost});
  }
  return variants;
}

const char* NameOfGrowth(double exponent) {
  if (exponent < -0.3) return "falling";
  if (exponent < 0.3) return "constant";
  if (exponent < 0.65) return "less than linear";
  return exponent < 1.35 ? "linear" : "worse than linear";
}

// By the slope in log-log terms over the last step that at least doubles the size, where a fixed
// cost matters least.
Finding DescribeGrowth(const BySize& sizes) {
  std::string latencies;
  bool busy = false;
  for (const auto& [tables, cost] : sizes) {
    latencies += InColumn(cost.is_over_budget ? fmt::format("> {:g} s", cost.micros / 1e6)
                                              : FormatMicros(cost.micros));
    busy = busy || cost.row->is_busy();
  }
  const auto& [tables, largest] = *sizes.rbegin();
  std::vector<Fact> facts = {{"name", largest.name}, {"latencies", latencies}};
  if (largest.is_over_budget) return Finding(kGrowthOverBudget, facts).MarkedIf(busy);

  const auto smaller =
      std::find_if(sizes.rbegin(), sizes.rend(), [half = tables / 2](const auto& size) {
        return size.first <= half && !size.second.is_over_budget;
      });
  if (smaller == sizes.rend()) return Finding(kSizesTooClose, facts).MarkedIf(busy);
  const double exponent =
      std::log(largest.micros / smaller->second.micros) / std::log(Ratio(tables, smaller->first));
  Extend(facts, {{"growth", NameOfGrowth(exponent)}, {"exponent", as::Factor(exponent)}});
  return Finding(kGrowthKnown, facts).MarkedIf(busy);
}

// The part of the conclusions that picks among the values of a sweep.

constexpr FindingKind kBetterChoice{
    "better_choice", "",
    "For {work}, choose {best} over {other}: it gave {gain} times the rate ({low} to {high}). Only "
    "speed was compared, not memory or what survives a crash."};

bool DiffersOnlyByChoice(const Comparison::Entry& entry) {
  const auto is_choice = [&](const auto& label) {
    return label.first == "layout" || label.first == "engine" ||
           Includes(entry.row->name().options, label);
  };
  return !entry.differences.empty() && std::ranges::all_of(entry.differences, is_choice);
}

double RatioIn(const Comparison::Entry& entry) {
  return entry.ratios.front().value_or(Estimate{1}).value;
}

std::optional<Action> Choose(const std::vector<Comparison::Entry>& entries) {
  const auto [slowest, fastest] = std::ranges::minmax_element(entries, {}, RatioIn);
  // Every ratio is against the first.
  const bool first_wins = fastest == entries.begin();
  const std::optional<Estimate>& ratio = (first_wins ? slowest : fastest)->ratios.front();
  if (!ratio || !ratio->interval || ratio->interval->Holds(1)) return std::nullopt;
  const Estimate gain = first_wins ? ratio->Inverse() : *ratio;
  const RowName& best = fastest->row->name();
  Finding finding =
      kBetterChoice("work"_a = best.Kind(), "best"_a = fastest->Differences(),
                    "other"_a = (first_wins ? *slowest : entries.front()).Differences());
  Action action{.finding = finding.With("gain", gain, as::Factor).MarkedIf(fastest->row->is_busy()),
                .gain = gain.value};

  for (const auto& [name, value] : best.options)
    action.settings.push_back(fmt::format("{}={}", name, value));
  return action;
}

}  // namespace

Headline& Conclusions::AddHeadline(const Row& row, Finding finding) {
  return headlines.emplace_back(
      Headline{finding.MarkedIf(row.is_busy()), row.name().Text(), row.name().apart});
}

Headline& Conclusions::AddHeadline(const Row& row, Finding finding, const Metric& metric,
                                   std::string_view member) {
  Headline& headline = AddHeadline(row, std::move(finding));
  headline.spread = SpreadOf(row, metric, member);
  return headline;
}

void Conclusions::AddPace(const Row& row, std::string_view done) {
  const std::string& unit = row.first().unit;
  const bool has_tenants = unit != "tenant" && row.Typical(metric::kTenantRate);
  AddHeadline(row,
              kPace("operations"_a = row.Usual(metric::kOperations), "unit"_a = unit,
                    "done"_a = done, "rate"_a = row.Usual(metric::kRate),
                    "tenants"_a = has_tenants ? row.Usual(metric::kTenantRate) : "",
                    "step"_a = has_tenants && done == "created" ? "sign-up" : "",
                    "p50"_a = row.Usual(metric::kP50), "p99"_a = row.Usual(metric::kP99)),
              metric::kRate);
}

void ConcludeProblems(const Row& row, Conclusions& conclusions) {
  for (const Result* result : row.results) {
    if (!result->error || result->figures.Has(metric::kBudget)) continue;
    conclusions.AddHeadline(row, kNotCompleted("operations"_a = result->measurement.operations,
                                               "reason"_a = Split(*result->error, '\n').front()));
    break;
  }
  if (row.first().summarised && row.Typical(metric::kOverloaded) > 0)
    conclusions.AddHeadline(row, kDidNotKeepUp("rate"_a = row.Usual(metric::kTargetRate)));
}

void ConcludeScaling(const std::vector<Cost>& costs, Conclusions& conclusions) {
  for (const auto& [variant, named] : Arrange(costs)) {
    if (named.front().size() < 2) continue;
    std::string heads;
    for (const auto& [tables, cost] : named.front()) heads += InColumn(FormatCount(tables));
    Finding scaling = kScaling("variant"_a = variant, "sizes"_a = heads);
    for (const BySize& sizes : named) scaling.With(DescribeGrowth(sizes));
    conclusions.over_all_cases.push_back(scaling);
  }
}

void ConcludeScaling(const std::vector<const Row*>& rows, const Metric& time,
                     Conclusions& conclusions) {
  std::vector<Cost> costs;
  for (const Row* row : rows) {
    if (const auto micros = row->Typical(time)) costs.push_back({row->name().phase, row, *micros});
  }
  ConcludeScaling(costs, conclusions);
}

void ConcludeChoices(const Rows& rows, Conclusions& conclusions) {
  for (const Comparison& comparison : CompareRows(rows)) {
    // Among the many phases of a pair, some would differ by chance.
    const Row& last = *comparison.entries.back().row;
    if (last.Flags(kRounds) && !last.Typical(kPrecise)) continue;
    if (comparison.of != Comparison::Of::kRates ||
        !std::ranges::all_of(comparison.entries, DiffersOnlyByChoice))
      continue;
    if (const auto action = Choose(comparison.entries)) conclusions.actions.push_back(*action);
  }
}

}  // namespace mtbench
