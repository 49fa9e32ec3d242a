#pragma once

#include <atomic>
#include <boost/circular_buffer.hpp>
#include <boost/context/fiber.hpp>
#include <ctime>
#include <functional>

#include "engine/poller.h"
#include "mtbench/base/error.h"

namespace mtbench {

// When the workers of a pool stop. Any thread may bring these moments forward.
struct Limits {
  // Whether it has become pointless to sleep until then.
  bool Exclude(Clock::time_point moment) const {
    return moment >= cutoff.load() || moment > end.load();
  }

  // Of the schedule. Steps that were due before it may be unsent.
  std::atomic<Clock::time_point> end;
  // No step begins that is due at or after this.
  std::atomic<Clock::time_point> cutoff{Clock::time_point::max()};
  // For the lead: when the last other pool left.
  std::atomic<Clock::time_point> alone_since{Clock::time_point::max()};
};

// A thread that sleeps looks at the limits this often.
inline constexpr std::chrono::milliseconds kLongestNap(50);

// What Clock::now() reads, without the call into the C++ library around it.
inline Clock::time_point Now() {
  timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return Clock::time_point(std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec));
}

Duration ThreadCpuTime();

// Lets one thread do the blocking work of many. Each piece of work has a task with a stack of its
// own, and runs until it waits for a socket or a moment. All is allocated by the constructor,
// which any thread may call.
class EventLoop final : public SocketWaiter, Uncopyable {
 public:
  // `work` gets the number of its task. It must not throw, nor wait within a catch block: the
  // exceptions in hand are the thread's.
  EventLoop(size_t tasks, std::function<void(size_t)> work, const Limits& limits);

  // Returns once all work has.
  void Run();

  // These are for the work.
  bool Await(Socket socket, int events, Duration patience) override;
  bool has_round_trips() const override { return poller_->has_round_trips(); }
  int RoundTrip(const Trip& trip, Duration patience) override;
  void SleepUntil(Clock::time_point moment) override;

  // How long work could have gone on, but for the thread being busy at other tasks.
  Duration delay() const { return delay_; }

 private:
  struct Task {
    boost::context::fiber fiber;
    const char* frame = nullptr;                // On its stack, where it waits.
    int result = 0;                             // Of its last wait.
    Clock::time_point earliest;                 // At which it can be ready.
    std::optional<Clock::time_point> deadline;  // While it waits for its socket.
  };

  int AwaitEvent(Duration patience);
  void SendRequests();
  void LetRepliesGather() const;
  std::span<const Poller::Event> AwaitEvents();
  void SetAlarm();
  void WakeReady(std::span<const Poller::Event> events);
  void WakeSleepers();
  void GiveUpOverdue();
  void Resume(Task& task);
  void Suspend() { board_ = std::move(board_).resume(); }

  std::function<void(size_t)> work_;
  const Limits& limits_;
  std::unique_ptr<Poller> poller_;
  boost::circular_buffer<Task*> sleepers_;  // In the order in which they are to wake.
  std::vector<Task*> unsent_;               // Whose round trips begin at the end of this turn.
  std::vector<Task> tasks_;
  size_t at_work_;

  boost::context::fiber board_;  // While a task has the thread.
  Task* current_ = nullptr;

  Clock::time_point now_;          // As of the last turn.
  Clock::time_point last_look_;    // At the sockets.
  Clock::time_point ready_since_;  // For what that look found.
  Clock::time_point alarm_time_;
  Clock::time_point next_sweep_;
  Duration delay_{};
  double reply_pace_ = 1e4;  // The mean of 1 / seconds over the last waits: quick ones weigh most.
};

}  // namespace mtbench
