#include "engine/worker_thread.h"

#include <sys/prctl.h>

#include <thread>

namespace mtbench {

void WorkerThread::Run(const Worker& worker, std::optional<OpenLoop>& loop, Clock::time_point start,
                       const Limits& limits) {
  // The default slack would add up to 50 us of oversleeping to a latency.
  prctl(PR_SET_TIMERSLACK, 1);
  try {
    if (loop) {
      RunOpenLoop(worker, *loop, start, limits);
    } else if (limits.end.load() > start) {
      RunClosedLoop(worker, limits);
    }
  } catch (const PartialStep& partial) {
    operations.Add(partial.succeeded());
    throw;
  }
}

inline void WorkerThread::Record(StepResult step, Clock::time_point due, Clock::time_point ended,
                                 const Limits& limits) {
  const Duration time = ended - step.untimed - due;
  operations.Add(step.succeeded);
  latency.Record(time);
  if (!latency_by_kind.empty()) {
    latency_by_kind[step.kind].Record(time);
    if (step.second_kind != 0) latency_by_kind[step.second_kind].Record(time);
  }
  if (accompanied && due < limits.alone_since.load()) accompanied->Record(time);
}

void WorkerThread::RunClosedLoop(const Worker& worker, const Limits& limits) {
  // One reading of the clock ends a step and begins the next. A thread that woke only after the end
  // still takes one step, or a short phase on a busy machine would have no result.
  for (Clock::time_point began = Now(); began < limits.cutoff.load(std::memory_order_relaxed);) {
    const StepResult step = worker.step();
    const Clock::time_point ended = Now();
    if (step.succeeded > 0) [[likely]]
      Record(step, began, ended, limits);
    if (step.finished || ended >= limits.end.load(std::memory_order_relaxed)) return;
    began = ended;
  }
}

void WorkerThread::RunOpenLoop(const Worker& worker, OpenLoop& loop, Clock::time_point start,
                               const Limits& limits) {
  const auto length = [&] { return Seconds(limits.end.load() - start); };
  ArrivalQueue& queue = *loop.queue;
  while (queue.SecondsTo(loop.arrival) < length()) {
    const Clock::time_point planned = start + FromSeconds(queue.SecondsTo(loop.arrival));
    const Clock::time_point began = SleepUntil(planned, limits);
    if (limits.Exclude(planned)) return;
    if (began >= limits.end.load()) {
      steps_unsent += 1 + queue.Close(length());
      return;
    }
    const StepResult step = worker.step();
    if (step.is_put_off) {
      operations.Add(step.succeeded);
      continue;
    }
    ++steps_sent;
    const Clock::time_point ended = Now();
    if (step.succeeded > 0) {
      Record(step, planned, ended, limits);
      service_time.Record(ended - step.untimed - began);
    }
    if (step.finished) return;
    loop.arrival = queue.Take();
  }
  SleepUntil(limits.end, limits);
}

// Returns the time of waking, which is before `moment` only if the limits exclude that.
Clock::time_point WorkerThread::SleepUntil(Clock::time_point moment, const Limits& limits) const {
  Clock::time_point now = Now();
  for (; now < moment && !limits.Exclude(moment); now = Now())
    event_loop ? event_loop->SleepUntil(moment)
               : std::this_thread::sleep_for(std::min<Duration>(moment - now, kLongestNap));
  return now;
}

}  // namespace mtbench
