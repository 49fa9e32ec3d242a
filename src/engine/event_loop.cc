#include "engine/event_loop.h"

#include <boost/context/protected_fixedsize_stack.hpp>
#include <memory>
#include <thread>

namespace mtbench {

Duration ThreadCpuTime() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

EventLoop::EventLoop(size_t tasks, std::function<void(size_t)> work, const Limits& limits)
    : work_(std::move(work)),
      limits_(limits),
      poller_(Poller::For(tasks)),
      sleepers_(tasks),
      tasks_(tasks),
      at_work_(tasks) {
  unsent_.reserve(tasks);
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
  poller_->Begin();
  last_look_ = ready_since_ = Now();
  next_sweep_ = last_look_ + kLongestNap;
  for (Task& task : tasks_) {
    task.earliest = Clock::time_point::max();
    Resume(task);
  }
  while (at_work_ > 0) {
    SendRequests();
    LetRepliesGather();
    WakeReady(AwaitEvents());
    WakeSleepers();
    GiveUpOverdue();
  }
  of_this_thread = nullptr;
}

bool EventLoop::Await(Socket socket, int events, Duration patience) {
  poller_->Watch(current_ - tasks_.data(), socket, events);
  return AwaitEvent(patience) != -ECANCELED;
}

int EventLoop::RoundTrip(const Trip& trip, Duration patience) {
  if (unsent_.size() == Poller::kMostUnsent) SendRequests();
  poller_->RoundTrip(current_ - tasks_.data(), trip);
  unsent_.push_back(current_);
  now_ = Now();
  const int result = AwaitEvent(patience);
  return result == -ECANCELED ? -ETIMEDOUT : result;
}

int EventLoop::AwaitEvent(Duration patience) {
  Task& task = *current_;
  task.earliest = now_;
  task.deadline = now_ + patience;
  task.frame = static_cast<const char*>(__builtin_frame_address(0));
  Suspend();
  constexpr double kRepliesRemembered = 256;
  reply_pace_ +=
      (1 / Seconds(now_ - task.earliest + Duration(1)) - reply_pace_) / kRepliesRemembered;
  task.deadline.reset();
  return task.result;
}

void EventLoop::SleepUntil(Clock::time_point moment) {
  current_->earliest = moment;
  // Nearly always at the end.
  auto place = sleepers_.end();
  while (place != sleepers_.begin() && place[-1]->earliest > moment) --place;
  sleepers_.insert(place, current_);
  Suspend();
}

// Each has waited for the rest of the turn, and then waits for those before it. That is told by CPU
// time: once all are sent, the thread often loses its CPU to the server's threads that it woke.
void EventLoop::SendRequests() {
  if (unsent_.empty()) return;
  Clock::time_point sent = Now();
  const auto cpu_time = [&] { return unsent_.size() > 1 ? ThreadCpuTime() : Duration(); };
  const Duration before = cpu_time();
  poller_->Submit();
  const Duration each = (cpu_time() - before) / unsent_.size();
  for (Task* task : unsent_) {
    delay_ += sent - std::exchange(task->earliest, sent);
    sent += each;
  }
  unsent_.clear();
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

std::span<const Poller::Event> EventLoop::AwaitEvents() {
  SetAlarm();
  // A socket does not tell when its reply came. What is there after a busy stretch came, on
  // average, in the middle of that. After a short one, this is not worth a call.
  constexpr std::chrono::microseconds kShort(50);
  const Duration stretch = Now() - last_look_;
  std::span<const Poller::Event> events;
  if (stretch > kShort) events = poller_->Look(/*waits=*/false);
  const bool were_there = !events.empty();
  // An alarm that has rung may have gone with that look.
  if (!were_there && (stretch <= kShort || Now() < alarm_time_))
    events = poller_->Look(/*waits=*/true);
  now_ = Now();
  ready_since_ = were_there ? last_look_ + stretch / 2 : now_;
  last_look_ = now_;
  return events;
}

// It serves the sweep too: a wait with a limit would have the kernel set a timer each time.
void EventLoop::SetAlarm() {
  const Clock::time_point wanted =
      sleepers_.empty() ? next_sweep_ : std::min(next_sweep_, sleepers_.front()->earliest);
  if (alarm_time_ > last_look_ && alarm_time_ <= wanted) return;
  alarm_time_ = wanted;
  poller_->SetAlarm(wanted);
}

void EventLoop::WakeReady(std::span<const Poller::Event> events) {
  for (size_t i = 0; i < events.size(); ++i) {
    // Since its last turn, the server has pushed a task's stack out of the CPU's caches.
    if (i + 1 < events.size()) {
      constexpr int kCacheLine = 64;
      const char* frame = tasks_[events[i + 1].task].frame;
      for (int line = -2; line < 14; ++line) __builtin_prefetch(frame + line * kCacheLine);
    }
    Task& task = tasks_[events[i].task];
    task.result = events[i].result;
    if (task.deadline) Resume(task);
  }
}

void EventLoop::WakeSleepers() {
  while (!sleepers_.empty()) {
    Task& task = *sleepers_.front();
    if (task.earliest > now_ && !limits_.Exclude(task.earliest)) return;
    sleepers_.pop_front();
    Resume(task);
  }
}

void EventLoop::GiveUpOverdue() {
  if (now_ < next_sweep_) return;
  next_sweep_ = now_ + kLongestNap;
  for (size_t i = 0; i < tasks_.size(); ++i) {
    if (tasks_[i].deadline && *tasks_[i].deadline <= last_look_) poller_->GiveUp(i);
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
