// Preloaded into a server, makes one session in a closed loop slower by a known share: before each
// reply it spins for SLOWER_BY percent of the time from reply to reply.

#include <dlfcn.h>
#include <sys/types.h>

#include <chrono>
#include <cstdlib>

namespace {

using Clock = std::chrono::steady_clock;

void Dawdle() {
  constexpr std::chrono::milliseconds kPause(5);  // A longer one is no part of a loop.
  static const char* const kPercent = secure_getenv("SLOWER_BY");
  static const double kShare = kPercent != nullptr ? std::strtod(kPercent, nullptr) / 100 : 0;
  thread_local Clock::time_point last;
  const Clock::time_point now = Clock::now();
  const auto until =
      now + (now - last < kPause ? now - last : Clock::duration()) * kShare / (1 - kShare);
  do {
    last = Clock::now();
  } while (last < until);
}

}  // namespace

extern "C" ssize_t send(int fd, const void* data, size_t size, int flags) {
  static const auto kSend = reinterpret_cast<decltype(&send)>(dlsym(RTLD_NEXT, "send"));
  Dawdle();
  return kSend(fd, data, size, flags);
}
