#include "engine/event_loop.h"

#include <sys/timerfd.h>

#include <boost/context/protected_fixedsize_stack.hpp>
#include <memory>
#include <thread>

namespace mtbench {

EventLoop::EventLoop(size_t tasks, std::function<void(size_t)> work, const Limits& limits)
    : work_(std::move(work)),
      limits_(limits),
      epoll_(epoll_create1(EPOLL_CLOEXEC)),
      alarm_(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC)),
      events_(tasks + 1),
      sleepers_(tasks),
      tasks_(tasks),
      at_work_(tasks) {
  epoll_event ringing{.events = EPOLLIN | EPOLLET};
  if (epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, alarm_.get(), &ringing) != 0)
    throw Failure("cannot watch many connections at once: {}", ErrnoText());

  // Enough for a TLS handshake. Only the pages in use take memory.
  boost::context::protected_fixedsize_stack stacks(256 * kKiB);
  for (size_t i = 0; i < tasks; ++i) {
    tasks_[i].fiber = {std::allocator_arg, stacks, [this, i](boost::context::fiber&& board) {
                         board_ = std::move(board);
                         work_(i);
                         --at_work_;
                         return std::move(board_);
                       }};
  }
}

void EventLoop::Run() {
  of_this_thread = this;
  last_look_ = ready_since_ = Now();
  for (Task& task : tasks_) {
    task.earliest = Clock::time_point::max();
    Resume(task);
  }
  while (at_work_ > 0) {
    LetRepliesGather();
    for (const epoll_event& event : AwaitEvents()) {
      if (auto* task = static_cast<Task*>(event.data.ptr); task != nullptr && task->deadline)
        Resume(*task);
    }
    WakeSleepers();
    WakeOverdue();
  }
  of_this_thread = nullptr;
}

bool EventLoop::Await(Socket socket, int events, Duration patience) {
  Task& task = *current_;
  if (socket.serial == 0 || task.watched != socket || task.events != events)
    Watch(task, socket, events);
  task.earliest = now_;
  task.deadline = now_ + patience;
  Suspend();
  constexpr double kRepliesRemembered = 256;
  reply_pace_ +=
      (1 / Seconds(now_ - task.earliest + Duration(1)) - reply_pace_) / kRepliesRemembered;
  return std::exchange(task.deadline, std::nullopt).has_value();
}

void EventLoop::SleepUntil(Clock::time_point moment) {
  current_->earliest = moment;
  // Nearly always at the end.
  auto place = sleepers_.end();
  while (place != sleepers_.begin() && place[-1]->earliest > moment) --place;
  sleepers_.insert(place, current_);
  Suspend();
}

// By edges, so that a socket stays registered and a reply costs no call of its own.
void EventLoop::Watch(Task& task, Socket socket, int events) {
  epoll_event event{.events = static_cast<uint32_t>(events) | EPOLLET, .data = {.ptr = &task}};
  if (epoll_ctl(epoll_.get(), EPOLL_CTL_MOD, socket.descriptor, &event) != 0)
    epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, socket.descriptor, &event);
  task.watched = socket;
  task.events = events;
}

// Being woken costs more than handling a reply. So while all tasks wait for slow replies, the
// thread looks only now and then. On average, that makes a reply's time longer by up to kShare / 2.
void EventLoop::LetRepliesGather() const {
  constexpr double kShare = 0.04;
  constexpr std::chrono::microseconds kLongest(200);
  constexpr std::chrono::microseconds kWorthASleep(20);
  if (!sleepers_.empty()) return;
  const Duration gap = std::min<Duration>(kLongest, FromSeconds(kShare / reply_pace_));
  const Duration left = last_look_ + gap - Now();
  if (left > kWorthASleep) std::this_thread::sleep_for(left);
}

std::span<const epoll_event> EventLoop::AwaitEvents() {
  const auto look = [&](std::chrono::milliseconds patience) {
    return std::max(0, epoll_wait(epoll_.get(), events_.data(), static_cast<int>(events_.size()),
                                  static_cast<int>(patience.count())));
  };
  SetAlarm();
  // A socket does not tell when its reply came. What is there after a busy stretch came, on
  // average, in the middle of that. After a short one, this is not worth a call.
  constexpr std::chrono::microseconds kShort(50);
  const Duration stretch = Now() - last_look_;
  const int waiting = stretch > kShort ? look({}) : 0;
  const int count = waiting > 0 ? waiting : look(kLongestNap);
  now_ = last_look_ = Now();
  ready_since_ = waiting > 0 ? now_ - stretch / 2 : now_;
  return {events_.data(), static_cast<size_t>(count)};
}

void EventLoop::SetAlarm() {
  if (sleepers_.empty() || alarm_time_ == sleepers_.front()->earliest) return;
  alarm_time_ = sleepers_.front()->earliest;
  const auto seconds = std::chrono::floor<std::chrono::seconds>(alarm_time_);
  const itimerspec setting{
      .it_value = {seconds.time_since_epoch().count(), (alarm_time_ - seconds).count()}};
  timerfd_settime(alarm_.get(), TFD_TIMER_ABSTIME, &setting, nullptr);
}

void EventLoop::WakeSleepers() {
  while (!sleepers_.empty()) {
    Task& task = *sleepers_.front();
    if (task.earliest > now_ && !limits_.Exclude(task.earliest)) return;
    sleepers_.pop_front();
    Resume(task);
  }
}

void EventLoop::WakeOverdue() {
  if (now_ < next_sweep_) return;
  next_sweep_ = now_ + kLongestNap;
  for (Task& task : tasks_) {
    if (!task.deadline || *task.deadline > last_look_) continue;
    task.deadline.reset();
    Resume(task);
  }
}

void EventLoop::Resume(Task& task) {
  now_ = Now();
  // Whoever sleeps until the end has no step to take, and so none that could be late.
  if (task.deadline || task.earliest < limits_.end.load(std::memory_order_relaxed))
    delay_ += now_ - std::min(now_, std::max(task.earliest, ready_since_));
  current_ = &task;
  task.fiber = std::move(task.fiber).resume();
}

}  // namespace mtbench
