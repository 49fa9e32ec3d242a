// Workers that share a thread. Not among the engine's tests under ThreadSanitizer, which cannot
// follow a change of stacks.

#include <gtest/gtest.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <future>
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

// For this thread and those that it starts, as a container's default profile does.
void ForbidUring() {
  std::array<sock_filter, 4> rules = {
      {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
       BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_io_uring_setup, 0, 1),
       BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
       BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
  const sock_fprog program{rules.size(), rules.data()};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
  EXPECT_FALSE(Poller::For(1)->has_round_trips());
}

Measurement RunTogether(size_t threads, size_t workers, const Step& step, Schedule schedule = {}) {
  const WorkerPool pool{Workers(workers, {step, [] {}}), schedule, {}, threads, 2};
  return RunPools({pool}, [](const Snapshot&) {}).at(0);
}

// The parameter is whether io_uring is forbidden.
struct SharedThread : testing::TestWithParam<bool> {
  static Measurement RunSharing(size_t threads, size_t workers, const Step& step,
                                Schedule schedule = {}) {
    const auto run = [&] {
      if (GetParam()) ForbidUring();
      return RunTogether(threads, workers, step, schedule);
    };
    return std::async(std::launch::async, run).get();
  }
};

INSTANTIATE_TEST_SUITE_P(EitherPoller, SharedThread, testing::Bool());

TEST_P(SharedThread, AllWorkersOfAThreadWaitAtOnce) {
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

TEST_P(SharedThread, PatienceRunsOut) {
  const Measurement measured = RunSharing(1, 2, [] {
    return StepResult{.succeeded = AwaitReply({}, milliseconds(30)) ? 0U : 1U, .finished = true};
  });
  EXPECT_EQ(measured.operations, 2);
  EXPECT_GE(measured.latency.Percentile(0), milliseconds(29));
}

TEST_P(SharedThread, OpenLoopTakesEachStepOnceAndChargesTheQueue) {
  const Step step = [] { return AwaitReply(milliseconds(50)) ? kOneOperation : kFinished; };
  const Measurement measured = RunSharing(2, 5, step, {milliseconds(300), 1000});
  EXPECT_EQ(measured.operations + measured.steps_unsent, 300);
  EXPECT_LE(measured.operations, 5 * 6);
  EXPECT_GT(measured.latency.total(), 2 * measured.service_time.total());
}

TEST_P(SharedThread, IdleWorkersDoNotCountAsWaitingForTheThread) {
  const Step step = [] { return kOneOperation; };
  const Measurement measured = RunSharing(1, 1000, step, {milliseconds(200), 10});
  EXPECT_GT(measured.operations, 0);
  EXPECT_LE(measured.client_wait, measured.latency.total());
}

TEST_P(SharedThread, MeasuresHowLongRepliesWaitedForTheThread) {
  const Measurement measured = RunSharing(1, 10, [] {
    AwaitReply(Duration(1));
    std::this_thread::sleep_for(milliseconds(10));
    return StepResult{.succeeded = 1, .finished = true};
  });
  // The second waits for one other, the tenth for nine.
  EXPECT_GE(measured.client_wait, 45 * milliseconds(10));
  EXPECT_LE(measured.client_wait, measured.latency.total());
}

class RoundTrips : public testing::Test {
 protected:
  void SetUp() override {
    if (!Poller::For(1)->has_round_trips()) GTEST_SKIP() << "The kernel refuses io_uring";
  }

  // Sends "ask" to the other end of a new pair of sockets, which `prepare` has had before.
  static int Ask(const std::function<void(int)>& prepare, Duration patience = 1min) {
    std::array<int, 2> ends{};
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data());
    const FileDescriptor own(ends[0]);
    const FileDescriptor other(ends[1]);
    prepare(other.get());
    std::array<char, 8> reply{};
    const int result = SocketWaiter::OfThisThread()->RoundTrip(
        {own.get(), std::string_view("ask"), reply}, patience);
    if (result > 0) {
      EXPECT_STREQ(reply.data(), "reply");
      EXPECT_EQ(read(other.get(), reply.data(), reply.size()), 3);
    }
    return result;
  }

  static void Answer(int socket) { EXPECT_EQ(write(socket, "reply", 5), 5); }
};

TEST_F(RoundTrips, MoreOfThemThanTheRingHoldsAllArrive) {
  const Measurement measured = RunTogether(
      1, 300, [] { return StepResult{.succeeded = Ask(Answer) == 5 ? 1U : 0U, .finished = true}; });
  EXPECT_EQ(measured.operations, 300);
}

TEST_F(RoundTrips, EveryReplyThatIsThereCountsAsWaitingForTheThread) {
  const Measurement measured = RunTogether(1, 100, [] {
    Ask(Answer);
    std::this_thread::sleep_for(milliseconds(2));
    return StepResult{.succeeded = 1, .finished = true};
  });
  EXPECT_GE(measured.client_wait, 99 * 50 * milliseconds(2));
  EXPECT_LE(measured.client_wait, measured.latency.total());
}

TEST_F(RoundTrips, SilenceAndARefusedRequestEndThemAndSpareTheNext) {
  RunTogether(1, 2, [] {
    EXPECT_EQ(Ask([](int) {}, milliseconds(10)), -ETIMEDOUT);
    EXPECT_LT(Ask([](int socket) { shutdown(socket, SHUT_RD); }), 0);
    EXPECT_EQ(Ask([](int socket) { shutdown(socket, SHUT_RDWR); }), 0);
    EXPECT_EQ(Ask(Answer), 5);
    return kFinished;
  });
}

TEST_F(RoundTrips, ARequestThatWaitsForTheEndOfTheTurnCountsAsWaitingForTheThread) {
  int arrived = 0;
  const Measurement measured = RunTogether(1, 5, [&] {
    if (++arrived < 5) {
      Ask(Answer);
    } else {
      std::this_thread::sleep_for(milliseconds(20));
    }
    return StepResult{.succeeded = 1, .finished = true};
  });
  EXPECT_GE(measured.client_wait, 4 * milliseconds(20));
  EXPECT_LE(measured.client_wait, measured.latency.total());
}

}  // namespace

}  // namespace mtbench
