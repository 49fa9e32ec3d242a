#include "mtbench/experiment/pair_scheduler.h"

#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>

namespace mtbench {
namespace {

// Workers start a slice together and end it one by one, and that must be a small part of it.
constexpr int kStepsInSlice = 8;
// A fixed rate needs time to build up its queues.
constexpr std::chrono::milliseconds kSliceAtFixedRate(250);
// What a server does just after its turn weighs less in longer slices, but drift weighs more.
constexpr double kTolerableBackground = 0.03;
constexpr std::chrono::milliseconds kLongestForBackground(160);
constexpr int kSlicesToJudgeBackground = 16;
constexpr double kMostStretch = 20;

// One side's trial, which runs until it has to wait for the other.
class Coroutine : public Scheduler, Uncopyable {
 public:
  // What it waits with.
  struct Offer {
    std::optional<std::string> phase{};
    SlicedPhase* slices = nullptr;  // Cleared once they have had their turns.
    std::optional<double> rate{};
  };

  Coroutine(const PairScheduler::Runner& run, size_t side)
      : own_(std::allocator_arg, boost::context::protected_fixedsize_stack(8 * kMiB),
             [this, &run, side](boost::context::fiber&& caller) {
               caller_ = std::move(caller);
               try {
                 if (!failure_) run(side, *this);
               } catch (const std::exception&) {
                 failure_ = std::current_exception();
               }
               offer = {};
               return std::move(caller_);
             }) {}

  bool is_over() const { return !own_; }

  // Lets it go on, or else makes it end with `failure`. Gives the failure that has ended it.
  std::exception_ptr Resume(const std::exception_ptr& failure) {
    if (is_over()) return failure;
    failure_ = failure;
    own_ = std::move(own_).resume();
    return failure ? failure : failure_;
  }

  bool TakeTurns(const std::string& phase, SlicedPhase& work) override {
    Wait({phase, &work});
    return offer.slices == nullptr;
  }
  void AwaitTurn(const std::string& phase) override { Wait({phase}); }
  double AgreeOnRate(double wanted) override {
    Wait({.rate = wanted});
    return offer.rate.value();
  }

  Offer offer;

 private:
  void Wait(Offer with) {
    offer = std::move(with);
    caller_ = std::move(caller_).resume();
    if (failure_) std::rethrow_exception(failure_);
  }

  boost::context::fiber own_;
  boost::context::fiber caller_;
  std::exception_ptr failure_;
};

}  // namespace

struct PairScheduler::Side {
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
  Duration budget;
  Snapshot done{};
  bool is_over = false;
};

PairBlocks PairScheduler::Take(const Sides& phases, std::optional<Duration> limit) {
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
      if (!sides[i].is_over && !phases[1 - i]->has_failed())
        pair[i] = Play(sides[i], sides[1 - i], slices[i]);
    }
    if (pair[0].operations > 0 && pair[1].operations > 0) blocks.Add(pair);
    // A slice without a partner would have nothing to cancel the machine's drift.
    if (std::ranges::any_of(sides, [](const Side& side) {
          return side.done.elapsed >= side.budget || side.phase->has_failed();
        }))
      break;
    Adapt(sides);
  }
  for (SlicedPhase* phase : phases) phase->End();
  return blocks;
}

RoundOfTurns PairScheduler::Meet(const Runner& run, size_t early, std::optional<Duration> limit) {
  std::array<Coroutine, 2> sides = {Coroutine(run, 0), Coroutine(run, 1)};
  Coroutine::Offer& one = sides[0].offer;
  Coroutine::Offer& other = sides[1].offer;
  RoundOfTurns round;
  std::exception_ptr failure;
  for (size_t first = early; !sides[0].is_over() || !sides[1].is_over();) {
    for (const size_t side : {first, 1 - first}) failure = sides[side].Resume(failure);
    first = early;
    if (failure) continue;
    if (one.rate && other.rate)
      one.rate = other.rate = agreed_rate_ =
          agreed_rate_.value_or(std::min(*one.rate, *other.rate));
    if (!one.phase || one.phase != other.phase) continue;
    PairBlocks& blocks = round[*one.phase];
    if (one.slices == nullptr || other.slices == nullptr) continue;
    const Sides phases = {std::exchange(one.slices, nullptr), std::exchange(other.slices, nullptr)};
    try {
      blocks = Take(phases, limit);
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
    if (phases[1 - early]->has_failed()) first = 1 - early;
  }
  if (failure) std::rethrow_exception(failure);
  return round;
}

Snapshot PairScheduler::Play(Side& side, const Side& other, Duration slice) {
  slice = std::min(slice, side.budget - side.done.elapsed);
  const Duration cpu_before = other.phase->ServerCpu();
  Snapshot worked = side.phase->Work(slice);
  const Duration cpu = other.phase->ServerCpu() - cpu_before;
  for (BackgroundCpu* sum : {&background_, &background_of_late_})
    *sum = {sum->cpu + cpu, sum->time + worked.elapsed};
  side.done += worked;
  side.is_over = worked.elapsed < slice;
  return worked;
}

void PairScheduler::Adapt(const std::array<Side, 2>& sides) {
  const auto [quick, slow] = std::minmax({sides[0].StepTime(), sides[1].StepTime()});
  const bool is_stretched = sides[0].phase->lead().operations.has_value();
  // The first steps after a start can be slow, and must not settle it.
  if (sides[0].done.elapsed >= 4 * slice_)
    slice_ = std::max(slice_, kStepsInSlice * (is_stretched ? quick : slow));
  if (background_of_late_.time < kSlicesToJudgeBackground * slice_) return;
  if (std::exchange(background_of_late_, {}).share() > kTolerableBackground)
    slice_ = std::max(slice_, std::min<Duration>(2 * slice_, kLongestForBackground));
}

}  // namespace mtbench
