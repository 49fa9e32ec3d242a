// bare_epoll.cc with io_uring in the place of epoll, send and recv: one system call sends all
// statements that are ready, and collects all replies. A reply must come in one piece.
// usage: bare_uring SOCKET CONNECTIONS COUNT STATEMENT

#include <liburing.h>

#include <array>
#include <cstring>
#include <span>
#include <utility>
#include <vector>

#include "bare.h"

namespace {

constexpr size_t kBuffers = 4096;
constexpr size_t kBufferBytes = 512;

io_uring ring;
bool has_logged_in = false;
std::span<char> reply;  // That the connector is about to read.

void Require(bool is_fine, const char* what) {
  if (!is_fine) Fail(what);
}

// What the kernel receives into.
class Buffers {
 public:
  Buffers() {
    io_uring_buf_reg place{.ring_addr = reinterpret_cast<uint64_t>(list_.data()),
                           .ring_entries = kBuffers};
    Require(io_uring_register_buf_ring(&ring, &place, 0) == 0, "this needs Linux 6.1");
    for (size_t id = 0; id < kBuffers; ++id) Offer(id);
  }

  char* At(size_t id) { return &bytes_[id * kBufferBytes]; }

  // Not by io_uring_buf_ring_add, whose list liburing 2.3 misplaces in C++.
  void Offer(size_t id) {
    io_uring_buf& next = list_[offered_++ % kBuffers];
    next.addr = reinterpret_cast<uint64_t>(At(id));
    next.len = kBufferBytes;
    next.bid = id;
    io_uring_buf_ring_advance(reinterpret_cast<io_uring_buf_ring*>(list_.data()), 1);
  }

 private:
  alignas(4096) std::array<io_uring_buf, kBuffers> list_{};
  std::vector<char> bytes_ = std::vector<char>(kBuffers * kBufferBytes);
  size_t offered_ = 0;
};

}  // namespace

// The connector calls these two. It leaves its bytes alone until it has the reply.
ssize_t QueueToSend(int socket, const void* bytes, size_t size, int flags) asm("send");
ssize_t TakeReply(int socket, void* bytes, size_t size, int flags) asm("recv");

ssize_t QueueToSend(int socket, const void* bytes, size_t size, int flags) {
  if (!has_logged_in) return sendto(socket, bytes, size, flags, nullptr, 0);
  io_uring_sqe* entry = io_uring_get_sqe(&ring);
  io_uring_prep_send(entry, socket, bytes, size, flags);
  entry->flags = IOSQE_CQE_SKIP_SUCCESS;
  return static_cast<ssize_t>(size);
}

ssize_t TakeReply(int socket, void* bytes, size_t size, int flags) {
  if (!has_logged_in) return recvfrom(socket, bytes, size, flags, nullptr, nullptr);
  Require(!reply.empty() && reply.size() <= size, "a reply did not come in one piece");
  std::memcpy(bytes, reply.data(), reply.size());
  return static_cast<ssize_t>(std::exchange(reply, {}).size());
}

int main(int argc, char** argv) {
  Repeats repeats(argc, argv);

  constexpr unsigned kCheapest = IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN;
  Require(io_uring_queue_init(kBuffers, &ring, kCheapest) == 0, "the kernel refuses io_uring");
  Buffers buffers;
  has_logged_in = true;
  for (MYSQL* mysql : repeats.connections) {
    io_uring_sqe* entry = io_uring_get_sqe(&ring);
    io_uring_prep_recv_multishot(entry, mysql->net.fd, nullptr, 0, 0);
    io_uring_sqe_set_data(entry, mysql);
    entry->flags = IOSQE_BUFFER_SELECT;
    entry->buf_group = 0;
    repeats.SendNext(mysql);
  }
  for (int received = 0; received < repeats.count;) {
    io_uring_submit_and_wait(&ring, 1);
    for (io_uring_cqe* done = nullptr; io_uring_peek_cqe(&ring, &done) == 0; ++received) {
      Require(done->res > 0 && (done->flags & IORING_CQE_F_MORE) != 0, "a socket has failed");
      auto* mysql = static_cast<MYSQL*>(io_uring_cqe_get_data(done));
      const size_t id = done->flags >> IORING_CQE_BUFFER_SHIFT;
      reply = {buffers.At(id), static_cast<size_t>(done->res)};
      Receive(mysql);
      buffers.Offer(id);
      io_uring_cqe_seen(&ring, done);
      repeats.SendNext(mysql);
    }
  }
}
