#include "engine/poller.h"

#include <sys/epoll.h>
#include <sys/timerfd.h>
#ifdef MTBENCH_HAS_URING
#include <liburing.h>
#endif

#include "mtbench/base/files.h"

namespace mtbench {
namespace {

constexpr uint64_t kNoTask = UINT32_MAX;

template <typename Timespec>
Timespec As(Clock::time_point moment) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(moment);
  return {seconds.time_since_epoch().count(), (moment - seconds).count()};
}

class Epoll final : public Poller {
 public:
  explicit Epoll(size_t tasks) : watched_(tasks), ready_(tasks + 1) {
    given_up_.reserve(tasks);
    events_.reserve(tasks + 1);
    epoll_event ringing{.events = EPOLLIN | EPOLLET, .data = {.u64 = kNoTask}};
    if (epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, alarm_.get(), &ringing) != 0)
      throw Failure("cannot watch many connections at once: {}", ErrnoText());
  }

  // By edges, so that a socket stays registered and a reply costs no call of its own.
  void Watch(size_t task, SocketWaiter::Socket socket, int events) override {
    const std::pair wanted(socket, events);
    if (std::exchange(watched_[task], wanted) == wanted && socket.serial != 0) return;
    epoll_event event{.events = static_cast<uint32_t>(events) | EPOLLET, .data = {.u64 = task}};
    if (epoll_ctl(epoll_.get(), EPOLL_CTL_MOD, socket.descriptor, &event) != 0)
      epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, socket.descriptor, &event);
  }

  void GiveUp(size_t task) override { given_up_.push_back({task, -ECANCELED}); }

  void SetAlarm(Clock::time_point moment) override {
    const itimerspec setting{.it_value = As<timespec>(moment)};
    timerfd_settime(alarm_.get(), TFD_TIMER_ABSTIME, &setting, nullptr);
  }

  std::span<const Event> Look(bool waits) override {
    events_ = given_up_;
    given_up_.clear();
    if (!events_.empty()) return events_;
    const int count =
        epoll_wait(epoll_.get(), ready_.data(), static_cast<int>(ready_.size()), waits ? -1 : 0);
    for (const epoll_event& each : std::span(ready_).first(std::max(count, 0))) {
      if (each.data.u64 != kNoTask) events_.push_back({each.data.u64, 0});
    }
    return events_;
  }

 private:
  FileDescriptor epoll_{epoll_create1(EPOLL_CLOEXEC)};
  FileDescriptor alarm_{timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC)};
  std::vector<std::pair<SocketWaiter::Socket, int>> watched_;
  std::vector<epoll_event> ready_;
  std::vector<Event> given_up_;
  std::vector<Event> events_;
};

#ifdef MTBENCH_HAS_URING

// A server thread that gets a statement tends to take the CPU from its sender. With one call for
// all of a turn's statements, that happens once for many.
class Uring final : public Poller, Uncopyable {
 public:
  explicit Uring(size_t tasks) {
    // Linux has had these since 6.1, and so all else that is used here.
    constexpr unsigned kFlags = IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN |
                                IORING_SETUP_R_DISABLED | IORING_SETUP_CLAMP | IORING_SETUP_CQSIZE;
    constexpr unsigned kEntries = 4 * kMostUnsent;
    io_uring_params parameters{.cq_entries = kEntries + static_cast<unsigned>(tasks),
                               .flags = kFlags};
    is_open_ = io_uring_queue_init_params(kEntries, &ring_, &parameters) == 0;
    events_.reserve(tasks);
  }

  ~Uring() override {
    if (is_open_) io_uring_queue_exit(&ring_);
  }

  bool is_open() const { return is_open_; }

  // liburing 2.3 does not export io_uring_enable_rings.
  void Begin() override {
    io_uring_register(ring_.ring_fd, IORING_REGISTER_ENABLE_RINGS, nullptr, 0);
  }

  void Watch(size_t task, SocketWaiter::Socket socket, int events) override {
    Queue(task, io_uring_prep_poll_add, socket.descriptor, events);
  }

  void GiveUp(size_t task) override { Queue(kNoTask, io_uring_prep_cancel64, task, 0); }

  void SetAlarm(Clock::time_point moment) override {
    alarm_ = As<__kernel_timespec>(moment);
    Queue(kNoTask, io_uring_prep_timeout, &alarm_, 0, IORING_TIMEOUT_ABS);
  }

  bool has_round_trips() const override { return true; }

  void RoundTrip(size_t task, const SocketWaiter::Trip& trip) override {
    Queue(kFailedSend + task, io_uring_prep_send, trip.descriptor, trip.request.data(),
          trip.request.size(), MSG_WAITALL | MSG_NOSIGNAL)
        .flags = IOSQE_CQE_SKIP_SUCCESS;
    Queue(task, io_uring_prep_recv, trip.descriptor, trip.reply.data(), trip.reply.size(), 0)
        .ioprio = IORING_RECVSEND_POLL_FIRST;
  }

  void Submit() override { io_uring_submit(&ring_); }

  std::span<const Event> Look(bool waits) override {
    waits ? io_uring_submit_and_wait(&ring_, 1) : io_uring_submit_and_get_events(&ring_);
    // From Linux 6.13 a call does only 20 of the receives that are due, and not each gives an
    // event. The others would wait unseen, turn after turn.
    constexpr unsigned kNearlyFull = 10;
    for (unsigned had = 0; io_uring_cq_ready(&ring_) >= had + kNearlyFull;) {
      had = io_uring_cq_ready(&ring_);
      io_uring_get_events(&ring_);
    }
    events_.clear();
    unsigned head = 0;
    unsigned count = 0;
    const io_uring_cqe* done = nullptr;
    io_uring_for_each_cqe(&ring_, head, done) {
      ++count;
      if (done->user_data < kNoTask) events_.push_back({done->user_data, done->res});
      if (done->user_data >= kFailedSend) GiveUp(done->user_data - kFailedSend);
    }
    io_uring_cq_advance(&ring_, count);
    return events_;
  }

 private:
  static constexpr uint64_t kFailedSend = kNoTask + 1;

  io_uring_sqe& Queue(uint64_t tag, auto prepare, auto... arguments) {
    while (io_uring_sq_space_left(&ring_) == 0) Submit();
    io_uring_sqe* entry = io_uring_get_sqe(&ring_);
    prepare(entry, arguments...);
    entry->user_data = tag;
    return *entry;
  }

  io_uring ring_{};
  bool is_open_;
  __kernel_timespec alarm_{};
  std::vector<Event> events_;
};

#endif

}  // namespace

std::unique_ptr<Poller> Poller::For(size_t tasks) {
#ifdef MTBENCH_HAS_URING
  if (auto ring = std::make_unique<Uring>(tasks); ring->is_open()) return ring;
#endif
  return std::make_unique<Epoll>(tasks);
}

}  // namespace mtbench
