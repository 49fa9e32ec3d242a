#include "modes/capacity/reading.h"

#include <algorithm>
#include <cmath>

namespace mtbench {

double Reading::DemandOf(const Goal& goal) const {
  return goal.tenant_rate * static_cast<double>(tenants) * (1 + reserve);
}

void Reading::Add(const Reading& later) {
  Reading earlier = std::exchange(*this, later);
  const double weight = Ratio(earlier.latency.count(), earlier.latency.count() + latency.count());
  for (const auto share : {&TrafficOutcome::empty_share, &TrafficOutcome::failed_share}) {
    if (outcome.*share && earlier.outcome.*share)
      outcome.*share = std::lerp(*(outcome.*share), *(earlier.outcome.*share), weight);
  }
  latency += earlier.latency;
  backlog = std::max(backlog, earlier.backlog);
  memory = std::max(memory, earlier.memory);
  machine_busy = machine_busy || earlier.machine_busy;
}

LimitSearch::Outcome Judge(const Reading& reading, const Goal& goal) {
  using enum LimitSearch::Outcome;
  // One stall can spoil a p99, or leave a small backlog. It takes more to spoil a p90.
  if (reading.Exceeds(goal.memory) || !reading.is_steady || reading.latency.count() == 0 ||
      reading.backlog > 5 * kTolerableBacklog || reading.latency.Percentile(0.9) > goal.p99 ||
      reading.outcome.failed_share > 5 * goal.work.most_failed)
    return kClearFail;
  if (reading.backlog > kTolerableBacklog || reading.p99() > goal.p99 ||
      goal.work.FailsTooOften(reading.outcome))
    return kCloseFail;
  const bool is_sure = reading.latency.count() >= kSamplesForP99;
  return is_sure && reading.p99() < goal.p99 * kClearShare ? kClearPass : kClosePass;
}

double GuessLimit(const Reading& reading, const Goal& goal) {
  // Fewer tenants seldom mend that, so the search should come to its end in large steps.
  if (goal.work.FailsTooOften(reading.outcome)) return 0;
  if (!reading.Exceeds(goal.memory)) return reading.ceiling / goal.tenant_rate;
  return static_cast<double>(reading.tenants) * Ratio(goal.memory.value(), reading.memory.value());
}

uint64_t SamplesFor(bool confirms) { return confirms ? 2 * kSamplesForP99 : kSamplesForP99; }

Pace PaceFor(double rate, double ceiling, Duration time, bool confirms) {
  constexpr double kLightLoad = 0.2;  // Of the ceiling: hardly a queue forms.
  if (confirms) time *= 3;
  const double samples = 1.1 * static_cast<double>(SamplesFor(confirms));
  const Duration patience = confirms ? 4 * time : time;
  const double hurried =
      std::max(rate, std::min(samples / Seconds(patience), kLightLoad * ceiling));
  return {hurried, std::max(time, FromSeconds(samples / hurried))};
}

bool IsHurried(const Reading& reading, const Goal& goal) {
  return reading.rate > reading.DemandOf(goal);
}

bool MayHaveFailedOfHurry(const Reading& reading, const Goal& goal) {
  return IsHurried(reading, goal) && !Passes(Judge(reading, goal)) &&
         !reading.FailsAtAnyPace(goal) &&
         reading.measured.service_time.Percentile(0.99) <= goal.p99;
}

bool MayHaveFailedOfOtherWork(const Reading& reading, const Goal& goal, double quietest) {
  constexpr double kDisturbance = 0.05;
  return reading.foreign_cpu() > quietest + kDisturbance && !Passes(Judge(reading, goal)) &&
         !reading.FailsAtAnyPace(goal) &&
         reading.rate * (1 - reading.foreign_cpu()) < 1.5 * reading.ceiling;
}

}  // namespace mtbench
