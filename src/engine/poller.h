#pragma once

#include <memory>

#include "mtbench/base/socket_waiter.h"

namespace mtbench {

// How an event loop asks the kernel about the sockets of its tasks, which are numbered. Each
// Watch and each RoundTrip leads to an Event. Only making one allocates.
class Poller {
 public:
  struct Event {
    size_t task;
    int result;  // The bytes received, or an errno with a minus.
  };

  // By io_uring where the kernel allows that, and otherwise by epoll.
  static std::unique_ptr<Poller> For(size_t tasks);
  virtual ~Poller() = default;

  // On the thread that makes all further calls.
  virtual void Begin() {}

  // For `events` as poll has them. Later Events for that task may follow the first.
  virtual void Watch(size_t task, SocketWaiter::Socket socket, int events) = 0;
  // The task's Event comes soon: with -ECANCELED, unless its socket was first.
  virtual void GiveUp(size_t task) = 0;
  // No Look waits beyond that moment. An earlier setting may still ring too.
  virtual void SetAlarm(Clock::time_point moment) = 0;

  // If it has them, a round trip's request goes out with the next Submit. There is room for so
  // many.
  static constexpr size_t kMostUnsent = 128;
  virtual bool has_round_trips() const { return false; }
  virtual void RoundTrip(size_t /*task*/, const SocketWaiter::Trip& /*trip*/) {}
  virtual void Submit() {}

  // Valid until the next call. One that waits may still come back with none.
  virtual std::span<const Event> Look(bool waits) = 0;
};

}  // namespace mtbench
