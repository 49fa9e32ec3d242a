#include "mtbench/experiment/turns.h"

#include <algorithm>

namespace mtbench {
namespace {

// Workers start a slice together and end it one by one, and that must be a small part of it.
constexpr int kStepsInSlice = 8;
// A fixed rate needs time to build up its queues.
constexpr std::chrono::milliseconds kSliceAtFixedRate(250);
// What a server does just after its turn weighs less in longer slices, but drift weighs more.
constexpr double kTolerableSpill = 0.03;
constexpr std::chrono::milliseconds kLongestForSpill(160);
constexpr int kSlicesToJudgeSpill = 16;
constexpr double kMostStretch = 20;

}  // namespace

Spill& Spill::operator+=(const Spill& other) {
  cpu += other.cpu;
  time += other.time;
  return *this;
}

struct Turns::Side {
  // For counted work, once it has a rate.
  std::optional<double> SecondsOfWorkLeft() const {
    const std::optional<uint64_t> all = phase->lead().operations;
    if (done.operations == 0 || all <= done.operations) return std::nullopt;
    return Ratio(*all - done.operations, done.PerSecond());
  }

  // The side with more left to do gets longer slices, so that the catalogs stay alike.
  Duration Stretch(Duration slice, const Side& other) const {
    const double factor =
        Ratio(SecondsOfWorkLeft().value_or(0), other.SecondsOfWorkLeft().value_or(0));
    return FromSeconds(Seconds(slice) * std::clamp(factor, 1.0, kMostStretch));
  }

  Duration StepTime() const { return done.latency.Percentile(0.5); }

  SlicedPhase* phase;
  Duration allowance;
  Snapshot done{};
  bool is_over = false;
};

PairBlocks Turns::Take(const Sides& phases, std::optional<Duration> limit) {
  // Each round has other arrivals, or all together would show no more bursts than one.
  const uint64_t seed = Random(order_).Next();
  const auto side_of = [&](SlicedPhase* phase) {
    const Schedule& schedule = phase->lead().schedule;
    if (schedule.steps_per_second) slice_ = std::max<Duration>(slice_, kSliceAtFixedRate);
    phase->SeedArrivals(seed);
    phase->Begin();
    return Side{phase, schedule.duration.value_or(limit.value_or(Duration::max()))};
  };
  std::array<Side, 2> sides = {side_of(phases[0]), side_of(phases[1])};

  PairBlocks blocks;
  while (!sides[0].is_over || !sides[1].is_over) {
    const std::array slices = {sides[0].Stretch(slice_, sides[1]),
                               sides[1].Stretch(slice_, sides[0])};
    PairBlocks::Pair pair;
    const size_t first = order_.Below(2);
    for (const size_t i : {first, 1 - first}) {
      if (!sides[i].is_over) pair[i] = Play(sides[i], sides[1 - i], slices[i]);
    }
    if (pair[0].operations > 0 && pair[1].operations > 0) blocks.Add(pair);
    // A slice without a partner would have nothing to cancel the machine's drift.
    if (std::any_of(sides.begin(), sides.end(),
                    [](const Side& side) { return side.done.elapsed >= side.allowance; }))
      break;
    Adapt(sides);
  }
  for (SlicedPhase* phase : phases) phase->End();
  return blocks;
}

PairBlocks Turns::Meet(const Runner& run, size_t early, std::optional<Duration> limit) {
  Sides phases{};
  PairBlocks blocks;
  const size_t late = 1 - early;
  run(early, [&](SlicedPhase& waiting) {
    phases[early] = &waiting;
    run(late, [&](SlicedPhase& ready) {
      phases[late] = &ready;
      blocks = Take(phases, limit);
    });
  });
  return blocks;
}

Snapshot Turns::Play(Side& side, const Side& other, Duration slice) {
  slice = std::min(slice, side.allowance - side.done.elapsed);
  const Duration cpu_before = other.phase->ServerCpu();
  Snapshot worked = side.phase->Work(slice);
  const Spill spill{other.phase->ServerCpu() - cpu_before, worked.elapsed};
  spill_ += spill;
  spill_of_late_ += spill;
  side.done += worked;
  side.is_over = worked.elapsed < slice;
  return worked;
}

void Turns::Adapt(const std::array<Side, 2>& sides) {
  const auto [quick, slow] = std::minmax({sides[0].StepTime(), sides[1].StepTime()});
  const bool is_stretched = sides[0].phase->lead().operations.has_value();
  // The first steps after a start can be slow, and must not settle it.
  if (sides[0].done.elapsed >= 4 * slice_)
    slice_ = std::max(slice_, kStepsInSlice * (is_stretched ? quick : slow));
  if (spill_of_late_.time < kSlicesToJudgeSpill * slice_) return;
  if (std::exchange(spill_of_late_, {}).share() > kTolerableSpill)
    slice_ = std::max(slice_, std::min<Duration>(2 * slice_, kLongestForSpill));
}

}  // namespace mtbench
