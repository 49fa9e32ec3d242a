#include "experiment/pair_tally.h"

#include "mtbench/observe/cpu_meter.h"
#include "mtbench/observe/sync_counters.h"

namespace mtbench {
namespace {

constexpr Metric kPairs{"pairs", Unit::kCount, Better::kNeither, "pairs of slices"};
constexpr Metric kSlice{"slice_us", Unit::kMicros, Better::kNeither, "slice"};
constexpr Metric kSpill{"background_cpu_share", Unit::kShare, Better::kLower,
                        "CPU of the server at rest"};
constexpr Metric kPrecise{"precision_reached", Unit::kFlag, Better::kHigher, "precision reached"};

constexpr FindingKind kRatioLine{"ratio", "", "{figure:<14} {ratio} ({low} to {high})"};
constexpr FindingKind kNoRatio{"no_ratio", "", "{figure:<14} {first} and {second}"};
constexpr FindingKind kAtPrecision{"stopped_at_precision", "Stopped",
                                   "at --precision, with the {figure} known within {reached}"};
constexpr FindingKind kAtTime{
    "stopped_at_time", "Stopped",
    "at --time, with the {figure} known within {reached}; --precision is {precision}",
    Severity::kCaveat, "a longer --time narrows it"};
constexpr FindingKind kTurnsTaken{"turns", "Turns",
                                  "{rounds} round(s), each on new starts of both servers; {pairs} "
                                  "pairs of slices, lastly of {slice}"};
constexpr FindingKind kOfLastRound{
    "of_last_round", "Rounds",
    "rate and latency are of all {rounds}; the other lines above, of the last"};
constexpr FindingKind kFewStarts{
    "few_starts", "", "too few to show how starts differ; the intervals assume {spread} for that",
    Severity::kCaveat};
constexpr FindingKind kStillWarming{
    "still_warming", "Not steady",
    "the rate rose by {rise} from the first half of a round to the second", Severity::kCaveat,
    "after each start, a timed load may need a longer --warmup"};
constexpr FindingKind kLittleSpill{"background", "Background",
                                   "in the other's slices, a server took {share} of a CPU"};
constexpr FindingKind kMuchSpill{
    "background", "Background",
    "in the other's slices, a server took {share} of a CPU, which the intervals do not allow for",
    Severity::kCaveat, "server CPU/op has all of a server's work"};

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

// The blocks are of the whole mix, of which a later row is a random part.
double NoiseOf(const Compared& compared, const PairBlocks& blocks, const PairTally::Reports& round,
               size_t row) {
  const double of_all =
      NoiseOfCounts(round[0].results[0].measurement, round[1].results[0].measurement);
  const double of_row =
      NoiseOfCounts(round[0].results[row].measurement, round[1].results[row].measurement);
  const double noise = blocks.Noise(compared.as_noisy_as).value_or(of_all);
  return compared.as_noisy_as == RateOf ? noise + of_row - of_all : noise * Ratio(of_row, of_all);
}

}  // namespace

void PairTally::Add(Reports round, const PairBlocks& blocks) {
  for (size_t row = 0; row < std::min(round[0].results.size(), round[1].results.size()); ++row) {
    const Figures first = round[0].results[row].AllFigures();
    const Figures second = round[1].results[row].AllFigures();
    for (const Compared& compared : kCompared) {
      const double ratio = Ratio(second.Find(*compared.metric).value_or(0),
                                 first.Find(*compared.metric).value_or(0));
      if (ratio > 0)
        ratios_[{row, compared.ratio}].push_back({ratio, NoiseOf(compared, blocks, round, row)});
    }
  }
  ++rounds_;
  pairs_ += blocks.pairs();
  const auto time_of = [&](size_t side) { return round[side].results.at(0).measurement.elapsed; };
  spent_ += std::max({pairing_.RoundTime(), time_of(0), time_of(1)});
  for (const size_t side : {0, 1}) {
    if (const double rise = blocks.Rise(side); rise > 0) rises_[side].push_back(rise);
    AddRound(std::move(round[side]), sides_[side]);
  }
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
  return fmt::format("Round {}: the {} ratio was {:.3f}; so far {:.3f} ({:.3f} to {:.3f})", rounds_,
                     JudgedBy().member.title, Judged()->back().ratio, ratio.value,
                     ratio.interval.value().low, ratio.interval.value().high);
}

PairTally::Reports PairTally::Finish(const std::array<std::string, 2>& names,
                                     const Turns& turns) && {
  if (Judged() == nullptr) return std::move(sides_);
  for (const size_t side : {0, 1}) {
    for (Result& result : sides_[side].results) result.figures.Set(kRounds, rounds_);
    if (Findings& findings = sides_[side].results[0].findings; rounds_ > 1 && !findings.empty())
      findings.push_back({kOfLastRound, {{"rounds", as::Count(rounds_)}}});
    NoteWarming(side);
  }
  for (const auto& [which, rounds] : ratios_)
    which.second->Set(EstimateOverRounds(rounds), sides_[1].results[which.first].figures);

  const double spill = turns.spill().share();
  Result& lead = sides_[1].results[0];
  lead.figures.Set(kPairs, pairs_);
  lead.figures.Set(kSlice, Micros(turns.slice()));
  lead.figures.Set(kSpill, spill);
  lead.figures.Set(kPrecise, IsPrecise(*Judged(), pairing_.precision) ? 1 : 0);

  Finding taken(kTurnsTaken, {{"rounds", as::Count(rounds_)},
                              {"pairs", as::Count(pairs_)},
                              {"slice", as::Time(turns.slice())}});
  if (rounds_ < kLeastRoundsToStop) taken.With({kFewStarts, {{"spread", as::Share(kStartSpread)}}});
  constexpr double kTellingSpill = 0.1;
  lead.findings.insert(
      lead.findings.end(),
      {DescribeRatios(names), DescribeEnd(), taken,
       Finding(spill > kTellingSpill ? kMuchSpill : kLittleSpill, {{"share", as::Share(spill)}})});
  return std::move(sides_);
}

PairTally::Reports PairTally::Abandon(Reports last_round) && {
  for (const size_t side : {0, 1}) AddRound(std::move(last_round[side]), sides_[side]);
  return std::move(sides_);
}

const PairedRatio& PairTally::JudgedBy() const {
  return sides_[1].results.at(0).judged_by == &metric::kP99 ? kP99Ratio : kRateRatio;
}

const PairTally::Rounds* PairTally::Judged() const {
  const auto found = ratios_.find({0, &JudgedBy()});
  return found == ratios_.end() ? nullptr : &found->second;
}

Finding PairTally::DescribeRatios(const std::array<std::string, 2>& names) const {
  Finding all(kPaired, {{"side", names[1]}, {"base", names[0]}});
  for (const Compared& compared : kCompared) {
    const Fact figure{"figure", std::string(compared.ratio->member.title)};
    const auto first = sides_[0].results[0].figures.Find(*compared.metric);
    const auto second = sides_[1].results[0].figures.Find(*compared.metric);
    if (const auto rounds = ratios_.find({0, compared.ratio}); rounds != ratios_.end()) {
      const Estimate ratio = EstimateOverRounds(rounds->second);
      all.With({kRatioLine,
                {figure,
                 {"ratio", as::Fine(ratio.value)},
                 {"low", as::Fine(ratio.interval.value().low)},
                 {"high", as::Fine(ratio.interval.value().high)}}});
    } else if (first && second) {
      all.With(
          {kNoRatio, {figure, {"first", as::Number(*first)}, {"second", as::Number(*second)}}});
    }
  }
  return all;
}

void PairTally::NoteWarming(size_t side) {
  constexpr double kTellingRise = 1.05;
  if (rises_[side].size() < 2) return;
  const Estimate rise = EstimateMean(rises_[side]);
  if (rise.value > kTellingRise && rise.interval.value().low > 1)
    sides_[side].results[0].findings.push_back(
        {kStillWarming, {{"rise", as::Share(rise.value - 1)}}});
}

Finding PairTally::DescribeEnd() const {
  const Rounds& rounds = *Judged();
  return {IsPrecise(rounds, pairing_.precision) ? kAtPrecision : kAtTime,
          {{"figure", fmt::format("{} ratio", JudgedBy().member.title)},
           {"reached", as::Share(PrecisionOf(EstimateOverRounds(rounds).interval.value()))},
           {"precision", as::Share(pairing_.precision)}}};
}

}  // namespace mtbench
