#pragma once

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

  // Null on a thread that simply blocks.
  static SocketWaiter* OfThisThread() { return of_this_thread; }

  // For `events` as poll has them. Only what arrives from now on counts, and it may also return
  // for no reason. False if patience ran out.
  virtual bool Await(Socket socket, int events, Duration patience) = 0;

 protected:
  ~SocketWaiter() = default;

  static inline thread_local SocketWaiter* of_this_thread = nullptr;
};

}  // namespace mtbench
