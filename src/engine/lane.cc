#include "engine/lane.h"

#include <sys/prctl.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <thread>

namespace mtbench {
namespace {

// What Clock::now() reads, without the call into the C++ library around it.
Clock::time_point Now() {
  timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return Clock::time_point(std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec));
}

// Returns the time of waking, which is before `moment` only if that has been cut off.
Clock::time_point SleepUntil(Clock::time_point moment, const Cutoff& cutoff) {
  constexpr std::chrono::milliseconds kLongestNap(50);
  Clock::time_point now = Now();
  for (; now < moment && moment < cutoff.load(); now = Now()) {
    std::this_thread::sleep_for(std::min<Duration>(moment - now, kLongestNap));
  }
  return now;
}

}  // namespace

Duration ThreadCpuTime() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

void Lane::Run(const Worker& worker, const Schedule& schedule, Turn turn, Clock::time_point start,
               const Cutoff& cutoff) {
  constexpr std::chrono::years kEndless(1);
  const Clock::time_point end = start + schedule.duration.value_or(kEndless);
  try {
    if (schedule.steps_per_second) {
      RunOpenLoop(worker, *schedule.steps_per_second, turn, start, end, cutoff);
    } else if (end > start) {
      RunClosedLoop(worker, end, cutoff);
    }
  } catch (const PartialStep& partial) {
    operations.Add(partial.succeeded());
    throw;
  }
}

void Lane::RunClosedLoop(const Worker& worker, Clock::time_point end, const Cutoff& cutoff) {
  // One reading of the clock ends a step and begins the next. A thread that woke only after `end`
  // still takes one step, or a short phase on a busy machine would have no result.
  for (Clock::time_point began = Now(); began < cutoff.load(std::memory_order_relaxed);) {
    const StepResult step = worker.step();
    const Clock::time_point ended = Now();
    if (step.succeeded > 0) [[likely]] {
      operations.Add(step.succeeded);
      latency.Record(ended - began);
    }
    if (step.finished || ended >= end) return;
    began = ended;
  }
}

void Lane::RunOpenLoop(const Worker& worker, double rate, Turn turn, Clock::time_point start,
                       Clock::time_point end, const Cutoff& cutoff) {
  // The default slack would add up to 50 us of oversleeping to every latency.
  prctl(PR_SET_TIMERSLACK, 1);
  const auto steps = static_cast<uint64_t>(std::ceil(rate * Seconds(end - start)));

  // The plan is arithmetic, not a queue, so a backlog takes no memory.
  for (uint64_t next = turn.index; next < steps; next += turn.lanes) {
    const Clock::time_point planned = start + FromSeconds(Ratio(next, rate));
    const Clock::time_point began = SleepUntil(planned, cutoff);
    if (planned >= cutoff.load()) return;
    if (began >= end) {
      steps_unsent = (steps - next + turn.lanes - 1) / turn.lanes;
      return;
    }
    const StepResult step = worker.step();
    const Clock::time_point ended = Now();
    if (step.succeeded > 0) {
      operations.Add(step.succeeded);
      latency.Record(ended - planned);
      service_time.Record(ended - began);
    }
    if (step.finished) return;
  }
  SleepUntil(end, cutoff);
}

}  // namespace mtbench
