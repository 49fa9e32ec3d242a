#include "experiment/pair_tally.h"

namespace mtbench {
namespace {

constexpr Metric kPairs{"pairs", kCount, kNeither, "pairs of slices"};
constexpr Metric kSlice{"slice_us", kMicros, kNeither, "slice"};
constexpr Metric kBackground{"background_cpu_share", kShare, kLower, "CPU of the server at rest"};

constexpr FindingKind kRatioLine{"ratio", "", "{figure:<14} {ratio} ({low} to {high})"};
constexpr FindingKind kNoRatio{"no_ratio", "", "{figure:<14} {first} and {second}"};
constexpr FindingKind kAtPrecision{"stopped_at_precision", "Stopped",
                                   "at --precision, with the {figure} known within {reached}"};
constexpr auto kAtTime =
    CaveatKind("stopped_at_time", "Stopped",
               "at --time, with the {figure} known within {reached}; --precision is {precision}",
               "a longer --time narrows it");
constexpr FindingKind kTurnsTaken{
    "turns", "Turns",
    "{rounds} round(s), each on new starts of both servers[; {pairs} pairs of slices, lastly of "
    "{slice}][, and with {whole} for each side]"};
constexpr FindingKind kOfLastRound{
    "of_last_round", "Rounds",
    "rate and latency are of all {rounds}; the other lines above, of the last"};
constexpr auto kFewStarts = CaveatKind(
    "few_starts", "", "too few to show how starts differ; the intervals assume {spread} for that");
constexpr auto kStillWarming =
    CaveatKind("still_warming", "Not steady",
               "the rate rose by {rise} from the first half of a round to the second",
               "after each start, a timed load may need a longer --warmup");
constexpr FindingKind kLittleBackground{"background", "Background",
                                        "in the other's slices, a server took {share} of a CPU"};
constexpr auto kMuchBackground = CaveatKind(
    "background", "Background",
    "in the other's slices, a server took {share} of a CPU, which the intervals do not allow for",
    "server CPU/op has all of a server's work");

double RateOf(const Snapshot& done) { return done.PerSecond(); }
double MedianOf(const Snapshot& done) { return Micros(done.latency.Percentile(0.5)); }
double TailOf(const Snapshot& done) { return Micros(done.latency.Percentile(0.99)); }

struct Compared {
  const PairedRatio* ratio;
  const Metric* metric;
  double (*as_noisy_as)(const Snapshot&);  // Only these are known slice by slice.
};

constexpr std::array<Compared, 5> kCompared = {{{&kRateRatio, &metric::kRate, RateOf},
                                                {&kP50Ratio, &metric::kP50, MedianOf},
                                                {&kP99Ratio, &metric::kP99, TailOf},
                                                {&kServerCpuRatio, &metric::kServerCpu, RateOf},
                                                {&kSyncsRatio, &metric::kSyncs, RateOf}}};

auto* RowOf(auto& report, const std::string& phase) {
  return FirstWith(report.results, &Result::phase, phase);
}

using RowPair = std::array<const Result*, 2>;

// The blocks are of the `lead` rows, of which a later row is a random part.
double NoiseOf(const Compared& compared, const PairBlocks& blocks, const RowPair& lead,
               const RowPair& rows) {
  if (blocks.pairs() == 0)
    return NoiseWithoutSlices(rows[0]->measurement, rows[1]->measurement,
                              compared.as_noisy_as == TailOf ? 0.01 : 1);
  const double of_all = NoiseOfCounts(lead[0]->measurement, lead[1]->measurement);
  const double of_row = std::max(of_all, NoiseOfCounts(rows[0]->measurement, rows[1]->measurement));
  const double noise = blocks.Noise(compared.as_noisy_as).value_or(of_all);
  return compared.as_noisy_as == RateOf ? noise + of_row - of_all : noise * Ratio(of_row, of_all);
}

}  // namespace

void PairTally::Add(Reports round, const RoundOfTurns& turns) {
  const PairBlocks unsliced;
  const PairBlocks* blocks = &unsliced;
  RowPair lead{};
  std::pair weightiest(false, Duration(-1));  // A row that the summary shows, and the longest.
  for (const Result& first : round[0].results) {
    const std::string& phase = first.name.phase;
    const RowPair rows = {&first, RowOf(round[1], phase)};
    if (rows[1] == nullptr || first.error || rows[1]->error) continue;
    if (turns.contains(phase) || first.judged_by == &metric::kWallTime) {
      blocks = turns.contains(phase) ? &turns.at(phase) : &unsliced;
      lead = rows;
      phases_.insert(phase);
      const std::pair weight(first.summarised, first.measurement.elapsed);
      if (rounds_ == 0 && weight > weightiest) judged_ = phase;
      weightiest = std::max(weightiest, weight);
    }
    const std::array figures = {first.AllFigures(), rows[1]->AllFigures()};
    for (const Compared& compared : kCompared) {
      const double ratio = Ratio(figures[1].Find(*compared.metric).value_or(0),
                                 figures[0].Find(*compared.metric).value_or(0));
      if (ratio > 0)
        ratios_[{phase, compared.ratio}].push_back({ratio, NoiseOf(compared, *blocks, lead, rows)});
    }
  }

  ++rounds_;
  blocks = turns.contains(judged_) ? &turns.at(judged_) : &unsliced;
  pairs_ += blocks->pairs();
  Duration time = pairing_.RoundTime();
  for (const size_t side : {0, 1}) {
    if (const Result* row = RowOf(round[side], judged_))
      time = std::max(time, row->measurement.elapsed);
    if (const double rise = blocks->Rise(side); rise > 0) rises_[side].push_back(rise);
    AddRound(std::move(round[side]), sides_[side]);
  }
  spent_ += time;
}

bool PairTally::WantsMore() const {
  if (rounds_ == 0) return true;
  const Duration next = spent_ / static_cast<int64_t>(rounds_);
  return Judged() != nullptr && !IsPrecise(*Judged(), pairing_.precision) &&
         spent_ + next / 2 < pairing_.time;
}

std::string PairTally::DescribeProgress() const {
  if (Judged() == nullptr) return "A side did nothing, so there is no ratio";
  const Estimate ratio = EstimateOverRounds(*Judged());
  return fmt::format("Round {}: the {} was {:.3f}; so far {:.3f} ({:.3f} to {:.3f})", rounds_,
                     NameOfRatio(), Judged()->back().ratio, ratio.value, ratio.low(), ratio.high());
}

PairTally::Reports PairTally::Finish(const std::array<std::string, 2>& names,
                                     const PairScheduler& turns) && {
  if (Judged() == nullptr) return std::move(sides_);
  for (const size_t side : {0, 1}) {
    for (Result& result : sides_[side].results) result.figures.Set(kRounds, rounds_);
    if (Findings& findings = RowOf(sides_[side], judged_)->findings;
        rounds_ > 1 && !findings.empty())
      findings.push_back(kOfLastRound("rounds"_a = rounds_));
    NoteWarming(side);
  }
  for (const auto& [which, rounds] : ratios_)
    which.second->Set(EstimateOverRounds(rounds), RowOf(sides_[1], which.first)->figures);
  for (const std::string& phase : phases_)
    RowOf(sides_[1], phase)->findings.push_back(DescribeRatios(phase, names));
  Result& judged = *RowOf(sides_[1], judged_);
  Extend(judged.summarised ? judged.findings : sides_[1].findings, DescribeTurns(turns, judged));
  return std::move(sides_);
}

Findings PairTally::DescribeTurns(const PairScheduler& turns, Result& judged) const {
  judged.figures.Set(kPrecise, IsPrecise(*Judged(), pairing_.precision));
  Finding taken =
      kTurnsTaken("rounds"_a = rounds_, "slice"_a = turns.slice(),
                  pairs_ > 0 ? Fact{"pairs", as::Count(pairs_)} : Fact{"whole", "one turn"});

  if (rounds_ < kLeastRoundsToStop) taken.With(kFewStarts("spread"_a = as::Share(kStartSpread)));
  if (pairs_ == 0) return {DescribeEnd(), taken};

  constexpr double kTellingBackground = 0.1;
  const double background = turns.background().share();
  judged.figures.Set(kPairs, pairs_);
  judged.figures.Set(kSlice, Micros(turns.slice()));
  judged.figures.Set(kBackground, background);
  const FindingKind& kind = background > kTellingBackground ? kMuchBackground : kLittleBackground;
  return {DescribeEnd(), taken, kind("share"_a = as::Share(background))};
}

PairTally::Reports PairTally::Abandon(Reports last_round) && {
  for (const size_t side : {0, 1}) AddRound(std::move(last_round[side]), sides_[side]);
  return std::move(sides_);
}

const PairedRatio& PairTally::JudgedBy() const {
  const Result* row = RowOf(sides_[1], judged_);
  return row != nullptr && row->judged_by == &metric::kP99 ? kP99Ratio : kRateRatio;
}

std::string PairTally::NameOfRatio() const {
  return fmt::format("{} ratio{}{}", JudgedBy().member.title, judged_.empty() ? "" : " of ",
                     judged_);
}

const PairTally::Rounds* PairTally::Judged() const {
  const auto found = ratios_.find({judged_, &JudgedBy()});
  return found == ratios_.end() ? nullptr : &found->second;
}

Finding PairTally::DescribeRatios(const std::string& phase,
                                  const std::array<std::string, 2>& names) const {
  Finding all = kPaired("side"_a = names[1], "base"_a = names[0]);
  for (const Compared& compared : kCompared) {
    const Fact figure = "figure"_a = compared.ratio->member.title;
    const auto first = RowOf(sides_[0], phase)->figures.Find(*compared.metric);
    const auto second = RowOf(sides_[1], phase)->figures.Find(*compared.metric);
    if (const auto rounds = ratios_.find({phase, compared.ratio}); rounds != ratios_.end()) {
      all.With(kRatioLine(figure).With("ratio", EstimateOverRounds(rounds->second), as::Fine));

    } else if (first && second) {
      all.With(kNoRatio(figure, "first"_a = as::Number(*first), "second"_a = as::Number(*second)));
    }
  }
  return all;
}

void PairTally::NoteWarming(size_t side) {
  constexpr double kTellingRise = 1.05;
  if (rises_[side].size() < 2) return;
  const Estimate rise = EstimateMean(rises_[side]);
  if (rise.value > kTellingRise && rise.low() > 1)
    RowOf(sides_[side], judged_)
        ->findings.push_back(kStillWarming("rise"_a = as::Share(rise.value - 1)));
}

Finding PairTally::DescribeEnd() const {
  const Rounds& rounds = *Judged();
  return (IsPrecise(rounds, pairing_.precision) ? kAtPrecision : kAtTime)(
      "figure"_a = NameOfRatio(),
      "reached"_a = as::Share(PrecisionOf(EstimateOverRounds(rounds).interval.value())),
      "precision"_a = as::Share(pairing_.precision));
}

}  // namespace mtbench
