#pragma once

#include <span>

#include "mtbench/base/units.h"

namespace mtbench {

// How a thread that serves many connections waits for one of them: by turning to the others.
class SocketWaiter {
 public:
  // Descriptors are used again, so a serial tells this socket from the caller's earlier ones.
  struct Socket {
    bool operator==(const Socket&) const = default;

    int descriptor = -1;
    uint64_t serial = 0;  // Zero if it is not known.
  };

  struct Trip {
    int descriptor = -1;
    std::span<const char> request;
    std::span<char> reply;  // Room for it, or for its beginning.
  };

  // Null on a thread that simply blocks.
  static SocketWaiter* OfThisThread() { return of_this_thread; }

  // For `events` as poll has them. Only what arrives from now on counts, and it may also return
  // for no reason. False if patience ran out.
  virtual bool Await(Socket socket, int events, Duration patience) = 0;

  // It may return sooner once the run is ending.
  virtual void SleepUntil(Clock::time_point moment) = 0;

  // Where the kernel can do a send and the recv of its reply for many sockets in one call. Gives
  // the bytes received, or an errno with a minus.
  virtual bool has_round_trips() const = 0;
  virtual int RoundTrip(const Trip& trip, Duration patience) = 0;

 protected:
  ~SocketWaiter() = default;

  static inline thread_local SocketWaiter* of_this_thread = nullptr;
};

}  // namespace mtbench
