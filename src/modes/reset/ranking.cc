#include "modes/reset/ranking.h"

#include <fmt/format.h>

#include <algorithm>

#include "mtbench/results/scaling.h"

namespace mtbench {
namespace {

constexpr FindingKind kRanking{"reset_ranking", "Resets",
                               "in a catalog of {tables} tables\n     reset  with a test   ratio"};
constexpr FindingKind kRank{"rank", "", "{reset:>10} {cycle:>12} {ratio:>6}x  {way}"};
constexpr FindingKind kWinner{"reset_winner", "Winner", "{way}"};
constexpr FindingKind kCloseSecond{"close_second", "", "about as fast: {way}", Severity::kCaveat};
constexpr FindingKind kFastestReset{
    "fastest_reset", "",
    "The fastest way to a clean schema is {way}: a reset takes {reset}. With a test's writes, the "
    "slowest way takes {ratio} times as long."};

// With a test's writes, since those pay for what a reset has put off, such as opening new tables.
double CycleOf(const Row* row) { return row->Typical(metric::kWallTime).value(); }
double ResetOf(const Row* row) { return row->Typical(metric::kMean).value(); }

// Its method, and the labels in which the rows differ.
std::string WayOf(const Row* row, const std::vector<const Row*>& all) {
  std::string way = row->name().phase;
  const RowName& name = row->name();
  for (const auto& label : InShort(name.labels, name.shortened)) {
    const auto differs = [&](const Row* other) {
      return other->name().Label(label.first) != name.Label(label.first);
    };
    if (std::ranges::any_of(all, differs)) way += fmt::format(" {}:{}", label.first, label.second);
  }
  return way;
}

void Rank(uint64_t tables, std::vector<const Row*> rows, Conclusions& conclusions) {
  std::ranges::stable_sort(rows, {}, CycleOf);
  const Row* best = rows.front();
  Finding ranking(kRanking, {{"tables", as::Count(tables)}});
  Finding winner(kWinner, {{"way", WayOf(best, rows)}});
  for (const Row* row : rows) {
    const double ratio = CycleOf(row) / CycleOf(best);
    ranking.With(Finding(kRank, {{"reset", as::Micros(ResetOf(row))},
                                 {"cycle", as::Micros(CycleOf(row))},
                                 {"ratio", as::Factor(ratio)},
                                 {"way", WayOf(row, rows)}})
                     .MarkedIf(row->Flags(metric::kMachineBusy)));
    // Two runs of one way can differ by this much.
    if (constexpr double kTooClose = 1.15; row != best && ratio < kTooClose)
      winner.With({kCloseSecond, {{"way", WayOf(row, rows)}}});
  }
  conclusions.over_all_cases.insert(conclusions.over_all_cases.end(), {ranking, winner});
  conclusions.AddHeadline(*best,
                          {kFastestReset,
                           {{"way", WayOf(best, rows)},
                            {"reset", as::Micros(ResetOf(best))},
                            {"ratio", as::Number(CycleOf(rows.back()) / CycleOf(best))}}},
                          metric::kP50);
}

}  // namespace

void ConcludeResets(const std::vector<const Row*>& rows, Conclusions& conclusions) {
  std::map<uint64_t, std::vector<const Row*>> by_size;
  for (const Row* row : rows) {
    if (row->is_measured()) by_size[ParseCount(row->name().Label("tables")).value()].push_back(row);
  }
  for (const auto& [tables, alike] : by_size) Rank(tables, alike, conclusions);
  ConcludeScaling(rows, metric::kMean, conclusions);
}

}  // namespace mtbench
