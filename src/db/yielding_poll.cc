#include "db/yielding_poll.h"

#include <dlfcn.h>
#include <poll.h>

namespace mtbench {
namespace {

constexpr std::chrono::hours kForGood(24);

bool TakesTurns(nfds_t count) { return SocketWaiter::OfThisThread() != nullptr && count == 1; }

int Yield(pollfd& socket, Duration patience) {
  const bool is_ready = SocketWaiter::OfThisThread()->Await({socket.fd}, socket.events, patience);
  socket.revents = is_ready ? socket.events : int16_t{0};
  return is_ready ? 1 : 0;
}

template <typename Function>
Function* OfTheCLibrary(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

int YieldingPoll(pollfd* sockets, nfds_t count, int millis) asm("poll");
int YieldingPpoll(pollfd* sockets, nfds_t count, const timespec* time,
                  const sigset_t* signals) asm("ppoll");

int YieldingPoll(pollfd* sockets, nfds_t count, int millis) {
  static auto* const kPoll = OfTheCLibrary<decltype(YieldingPoll)>("poll");
  if (!TakesTurns(count) || millis == 0) return kPoll(sockets, count, millis);
  return Yield(*sockets, millis < 0 ? kForGood : std::chrono::milliseconds(millis));
}

int YieldingPpoll(pollfd* sockets, nfds_t count, const timespec* time, const sigset_t* signals) {
  static auto* const kPpoll = OfTheCLibrary<decltype(YieldingPpoll)>("ppoll");
  const Duration patience =
      time == nullptr ? kForGood : std::chrono::seconds(time->tv_sec) + Duration(time->tv_nsec);
  if (!TakesTurns(count) || patience == Duration()) return kPpoll(sockets, count, time, signals);
  return Yield(*sockets, patience);
}

bool GiveWayUntilReadable(SocketWaiter& waiter, SocketWaiter::Socket socket, Duration patience) {
  return waiter.Await(socket, POLLIN, patience);
}

void GiveWay(int socket) {
  if (SocketWaiter* waiter = SocketWaiter::OfThisThread())
    waiter->Await({socket}, POLLOUT, std::chrono::seconds(1));
}

}  // namespace mtbench
