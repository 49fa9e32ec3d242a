// The part of the conclusions that picks among the values of a sweep.

#include <fmt/format.h>

#include <algorithm>

#include "mtbench/results/comparison.h"
#include "mtbench/results/conclusions.h"

namespace mtbench {
namespace {

constexpr FindingKind kBetterChoice{
    "better_choice", "",
    "For {work}, choose {best} over {other}: it gave {gain} times the rate ({low} to {high}). "
    "Only speed was compared, not memory or what survives a crash."};

bool DiffersOnlyByChoice(const Comparison::Entry& entry) {
  const auto is_choice = [&](const auto& label) {
    return label.first == "layout" || label.first == "engine" ||
           std::ranges::count(entry.row->name().options, label) > 0;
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
  const auto [low, high] = *ratio->interval;
  const double gain = first_wins ? 1 / ratio->value : ratio->value;

  const RowName& best = fastest->row->name();
  Finding finding(kBetterChoice,
                  {{"work", best.Kind()},
                   {"best", fastest->Differences()},
                   {"other", (first_wins ? *slowest : entries.front()).Differences()},
                   {"gain", as::Factor(gain)},
                   {"low", as::Factor(first_wins ? 1 / high : low)},
                   {"high", as::Factor(first_wins ? 1 / low : high)}});
  Action action{.finding = finding.MarkedIf(fastest->row->Flags(metric::kMachineBusy)),
                .gain = gain};
  for (const auto& [name, value] : best.options)
    action.settings.push_back(fmt::format("{}={}", name, value));
  return action;
}

}  // namespace

void ConcludeChoices(const Rows& rows, Conclusions& conclusions) {
  for (const Comparison& comparison : CompareRows(rows)) {
    if (comparison.of != Comparison::Of::kRates ||
        !std::ranges::all_of(comparison.entries, DiffersOnlyByChoice))
      continue;
    if (const auto action = Choose(comparison.entries)) conclusions.actions.push_back(*action);
  }
}

}  // namespace mtbench
