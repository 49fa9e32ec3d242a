// Workers that share a thread. Not among the engine's tests under ThreadSanitizer, which cannot
// follow a change of stacks.

#include <gtest/gtest.h>
#include <poll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <set>
#include <thread>

#include "engine/event_loop.h"
#include "mtbench/engine/engine.h"

namespace mtbench {
namespace {

using std::chrono::milliseconds;

// Waits as a connector does, for a reply that takes `delay`, which is below a second.
bool AwaitReply(Duration delay, milliseconds patience = 1min) {
  const FileDescriptor timer(timerfd_create(CLOCK_MONOTONIC, 0));
  const itimerspec setting{.it_value = {0, delay.count()}};
  timerfd_settime(timer.get(), 0, &setting, nullptr);
  pollfd reply{timer.get(), POLLIN, 0};
  return poll(&reply, 1, static_cast<int>(patience.count())) == 1;
}

Measurement RunSharing(size_t threads, size_t workers, const Step& step, Schedule schedule = {}) {
  const WorkerPool pool{Workers(workers, {step, [] {}}), schedule, {}, threads, 2};
  return RunPools({pool}, [](const Snapshot&) {}).at(0);
}

TEST(EventLoop, AllWorkersOfAThreadWaitAtOnce) {
  std::set<pid_t> threads;
  int waiting = 0;
  int most_waiting = 0;
  const Measurement measured = RunSharing(1, 50, [&, left = 3]() mutable {
    threads.insert(gettid());
    most_waiting = std::max(most_waiting, ++waiting);
    EXPECT_TRUE(AwaitReply(milliseconds(20)));
    --waiting;
    const bool is_last = --left == 0;
    return StepResult{.succeeded = 1, .finished = is_last, .kind = static_cast<uint8_t>(is_last)};
  });
  EXPECT_EQ(threads.size(), 1);
  EXPECT_EQ(most_waiting, 50);
  EXPECT_GE(measured.latency.Percentile(0), milliseconds(19));
  EXPECT_EQ(measured.latency_by_kind.at(0).count(), 100);
  EXPECT_EQ(measured.latency_by_kind.at(1).count(), 50);
}

TEST(EventLoop, PatienceRunsOut) {
  const Measurement measured = RunSharing(1, 2, [] {
    return StepResult{.succeeded = AwaitReply({}, milliseconds(30)) ? 0U : 1U, .finished = true};
  });
  EXPECT_EQ(measured.operations, 2);
  EXPECT_GE(measured.latency.Percentile(0), milliseconds(29));
}

TEST(EventLoop, OpenLoopTakesEachStepOnceAndChargesTheQueue) {
  const Step step = [] { return AwaitReply(milliseconds(50)) ? kOneOperation : kFinished; };
  const Measurement measured = RunSharing(2, 5, step, {milliseconds(300), 1000});
  EXPECT_EQ(measured.operations + measured.steps_unsent, 300);
  EXPECT_LE(measured.operations, 5 * 6);
  EXPECT_GT(measured.latency.total(), 2 * measured.service_time.total());
}

TEST(EventLoop, IdleWorkersDoNotCountAsWaitingForTheThread) {
  const Step step = [] { return kOneOperation; };
  const Measurement measured = RunSharing(1, 1000, step, {milliseconds(200), 10});
  EXPECT_GT(measured.operations, 0);
  EXPECT_LE(measured.client_wait, measured.latency.total());
}

TEST(EventLoop, MeasuresHowLongRepliesWaitedForTheThread) {
  const Measurement measured = RunSharing(1, 10, [] {
    AwaitReply(Duration(1));
    std::this_thread::sleep_for(milliseconds(10));
    return StepResult{.succeeded = 1, .finished = true};
  });
  // The second waits for one other, the tenth for nine.
  EXPECT_GE(measured.client_wait, 45 * milliseconds(10));
  EXPECT_LE(measured.client_wait, measured.latency.total());
}

}  // namespace

}  // namespace mtbench
