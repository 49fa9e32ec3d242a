#include "mtbench/engine/lane.h"

#include <sys/prctl.h>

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

// Returns the time of waking, which is before `moment` only if `stop` was set.
Clock::time_point SleepUntil(Clock::time_point moment, const std::atomic<bool>& stop) {
  constexpr std::chrono::milliseconds kLongestNap(50);
  Clock::time_point now = Now();
  for (; now < moment && !stop; now = Now()) {
    std::this_thread::sleep_for(std::min<Duration>(moment - now, kLongestNap));
  }
  return now;
}

}  // namespace

void Lane::Run(const Worker& worker, const Schedule& schedule, Turn turn, Clock::time_point start,
               const std::atomic<bool>& stop) {
  try {
    if (schedule.steps_per_second) {
      RunOpenLoop(worker, schedule, turn, start, stop);
    } else if (schedule.duration != Duration::zero()) {
      RunClosedLoop(
          worker, schedule.duration ? start + *schedule.duration : Clock::time_point::max(), stop);
    }
  } catch (const PartialStep& partial) {
    operations.Add(partial.succeeded());
    throw;
  }
}

void Lane::RunClosedLoop(const Worker& worker, Clock::time_point end,
                         const std::atomic<bool>& stop) {
  // One reading of the clock ends a step and begins the next. A thread that woke only after `end`
  // still takes one step, or a short phase on a busy machine would have no result.
  for (Clock::time_point began = Now(); !stop.load(std::memory_order_relaxed);) {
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

void Lane::RunOpenLoop(const Worker& worker, const Schedule& schedule, Turn turn,
                       Clock::time_point start, const std::atomic<bool>& stop) {
  // The default slack would add up to 50 us of oversleeping to every latency.
  prctl(PR_SET_TIMERSLACK, 1);
  const double rate = *schedule.steps_per_second;
  const Clock::time_point end = start + *schedule.duration;
  const auto steps = static_cast<uint64_t>(std::ceil(rate * Seconds(*schedule.duration)));

  // The plan is arithmetic, not a queue, so a backlog takes no memory.
  for (uint64_t next = turn.index; next < steps; next += turn.lanes) {
    const Clock::time_point planned = start + FromSeconds(Ratio(next, rate));
    const Clock::time_point began = SleepUntil(planned, stop);
    if (stop) return;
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
  SleepUntil(end, stop);
}

}  // namespace mtbench
