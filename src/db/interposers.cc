#include "db/interposers.h"

#include <dlfcn.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <thread>

namespace mtbench {
namespace {

template <typename Function>
Function* Original(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

constexpr std::chrono::hours kForGood(24);

bool TakesTurns(nfds_t count) { return SocketWaiter::OfThisThread() != nullptr && count == 1; }

int Yield(pollfd& socket, Duration patience) {
  const bool is_ready = SocketWaiter::OfThisThread()->Await({socket.fd}, socket.events, patience);
  socket.revents = is_ready ? socket.events : int16_t{0};
  return is_ready ? 1 : 0;
}

// Zero without one.
Duration ReceiveTimeoutOf(int socket) {
  timeval time{};
  socklen_t size = sizeof time;
  getsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &time, &size);
  return std::chrono::seconds(time.tv_sec) + std::chrono::microseconds(time.tv_usec);
}

// The round trip that QueryInTurn is putting together. No other task runs until it is complete.
thread_local SocketWaiter::Trip next_trip;
thread_local Duration patience_of_trip;

// A longer statement goes out in pieces, for which the connector uses its buffer again.
bool IsWholePacket(std::span<const uint8_t> bytes) {
  constexpr size_t kHeader = 4;
  return bytes.size() > kHeader &&
         bytes.size() - kHeader == (bytes[0] | bytes[1] << 8U | size_t{bytes[2]} << 16U);
}

std::atomic<bool> are_tls_settings_alike{true};

}  // namespace

int YieldingPoll(pollfd* sockets, nfds_t count, int millis) asm("poll");
int YieldingPpoll(pollfd* sockets, nfds_t count, const timespec* time,
                  const sigset_t* signals) asm("ppoll");
ssize_t SendOrHold(int socket, const void* bytes, size_t size, int flags) asm("send");
ssize_t ReceiveOrRoundTrip(int socket, void* bytes, size_t size, int flags) asm("recv");
ssize_t YieldingRead(int descriptor, void* bytes, size_t size) asm("read");
int SleepUnlessBrief(unsigned micros) asm("usleep");
int LoadNoAuthorities(void* context) asm("SSL_CTX_set_default_verify_paths");
void* KeptContext(const void* method) asm("SSL_CTX_new");

int YieldingPoll(pollfd* sockets, nfds_t count, int millis) {
  static auto* const kPoll = Original<decltype(YieldingPoll)>("poll");
  if (!TakesTurns(count) || millis == 0) return kPoll(sockets, count, millis);
  return Yield(*sockets, millis < 0 ? kForGood : std::chrono::milliseconds(millis));
}

int YieldingPpoll(pollfd* sockets, nfds_t count, const timespec* time, const sigset_t* signals) {
  static auto* const kPpoll = Original<decltype(YieldingPpoll)>("ppoll");
  const Duration patience =
      time == nullptr ? kForGood : std::chrono::seconds(time->tv_sec) + Duration(time->tv_nsec);
  if (!TakesTurns(count) || patience == Duration()) return kPpoll(sockets, count, time, signals);
  return Yield(*sockets, patience);
}

ssize_t SendOrHold(int socket, const void* bytes, size_t size, int flags) {
  if (socket == next_trip.descriptor) {
    if (IsWholePacket({static_cast<const uint8_t*>(bytes), size})) {
      next_trip.request = {static_cast<const char*>(bytes), size};
      return static_cast<ssize_t>(size);
    }
    next_trip = {};
  }
  return sendto(socket, bytes, size, flags, nullptr, 0);
}

ssize_t ReceiveOrRoundTrip(int socket, void* bytes, size_t size, int flags) {
  if (socket != next_trip.descriptor || next_trip.request.empty())
    return recvfrom(socket, bytes, size, flags, nullptr, nullptr);
  next_trip.reply = {static_cast<char*>(bytes), size};
  const int result =
      SocketWaiter::OfThisThread()->RoundTrip(std::exchange(next_trip, {}), patience_of_trip);
  if (result < 0) errno = -result;
  return std::max(result, -1);
}

// With TLS, Connector/C does not poll. It has OpenSSL read from a socket that blocks for its
// timeout.
ssize_t YieldingRead(int descriptor, void* bytes, size_t size) {
  while (SocketWaiter* waiter = SocketWaiter::OfThisThread()) {
    const ssize_t got = recvfrom(descriptor, bytes, size, MSG_DONTWAIT, nullptr, nullptr);
    if (got < 0 && errno == ENOTSOCK) break;
    if (got >= 0 || errno != EAGAIN) return got;
    const Duration patience = ReceiveTimeoutOf(descriptor);
    if (patience == Duration()) break;
    if (!waiter->Await({descriptor}, POLLIN, patience)) {
      errno = EAGAIN;
      return -1;
    }
  }
  // The kernel does not restart such a read after a signal, or after io_uring's work for this
  // thread, and the connector would take that for the timeout.
  return TEMP_FAILURE_RETRY(syscall(SYS_read, descriptor, bytes, size));
}

int QueryInTurn(SocketWaiter& waiter, MYSQL* mysql, std::string_view sql,
                SocketWaiter::Socket socket, Duration patience) {
  // A socket takes this much at once, so the kernel is soon done with the connector's buffer.
  constexpr size_t kLongestHeld = 8 * kKiB;
  if (waiter.has_round_trips() && sql.size() < kLongestHeld &&
      mysql_get_ssl_cipher(mysql) == nullptr) {
    next_trip = {.descriptor = socket.descriptor};
    patience_of_trip = patience;
  }
  bool has_failed = mysql_send_query(mysql, sql.data(), sql.size()) != 0;
  if (!has_failed) {
    if (next_trip.request.empty() && !waiter.Await(socket, POLLIN, patience))
      shutdown(socket.descriptor, SHUT_RDWR);
    has_failed = static_cast<bool>(mysql_read_query_result(mysql));
  }
  next_trip = {};
  return has_failed ? 1 : 0;
}

void GiveWay(int socket) {
  if (SocketWaiter* waiter = SocketWaiter::OfThisThread()) waiter->Await({socket}, POLLOUT, 1s);
}

// Connector/C sleeps for a microsecond after each connect, also after one that worked.
int SleepUnlessBrief(unsigned micros) {
  if (micros > 1) std::this_thread::sleep_for(std::chrono::microseconds(micros));
  return 0;
}

// Where no authority is named, both connectors have OpenSSL load all of the system's for each
// login, which takes far longer than the login. mtbench trusts only an authority that is named.
int LoadNoAuthorities(void* /*context*/) { return 1; }

void NoteTlsSettings(const Endpoint& endpoint) {
  const auto settings = [](const Endpoint& of) {
    return std::tie(of.ssl_mode, of.ssl_ca, of.ssl_cert, of.ssl_key, of.tls_options);
  };
  static const Endpoint kFirst = endpoint;
  if (settings(endpoint) != settings(kFirst)) are_tls_settings_alike = false;
}

// Each caller gets a reference of its own, and sets the context up again as it was. No session is
// resumed, so the server does all of a handshake's work.
void* KeptContext(const void* method) {
  static auto* const kNew = Original<decltype(KeptContext)>("SSL_CTX_new");
  static auto* const kAddReference = Original<int(void*)>("SSL_CTX_up_ref");
  static auto* const kControl = Original<int64_t(void*, int, int64_t, void*)>("SSL_CTX_ctrl");
  static auto* const kFree = Original<void(void*)>("SSL_CTX_free");
  if (!are_tls_settings_alike) return kNew(method);
  thread_local const std::unique_ptr<void, void (*)(void*)> kKept(kNew(method), kFree);
  if (!kKept) return nullptr;
  // SSL_CTX_set_mode with SSL_MODE_RELEASE_BUFFERS: a session that waits holds none.
  constexpr int kSetMode = 33;
  constexpr int kReleaseBuffers = 0x10;
  kControl(kKept.get(), kSetMode, kReleaseBuffers, nullptr);
  kAddReference(kKept.get());
  return kKept.get();
}

}  // namespace mtbench
