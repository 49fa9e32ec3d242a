// A program whose waits are known, for testing the capture tools.
//
//   planted MODE SECONDS   runs MODE once
//   planted                prints "ready", then runs each "MODE SECONDS" line of standard input
//
// After each run it prints a line of JSON: its own measurement of each wait, in microseconds.
// Locks are held while sleeping, not computing, so a busy machine does not change the picture.

#include <unistd.h>

#include <array>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <iostream>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <string>
#include <thread>
#include <vector>

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

// The tools know InnoDB's latches by these names and by the first member of a cell.
// NOLINTBEGIN(readability-identifier-naming)
struct Latch {
  std::mutex mutex;
  std::condition_variable released;
  bool held = false;
};
struct sync_array_t;
struct sync_cell_t {
  Latch* latch;
};

[[gnu::noinline]] void sync_array_wait_event(sync_array_t* /*array*/, sync_cell_t*& cell) {
  Latch& latch = *cell->latch;
  std::unique_lock<std::mutex> guard(latch.mutex);
  latch.released.wait(guard, [&latch] { return !latch.held; });
  latch.held = true;
}
// NOLINTEND(readability-identifier-naming)

namespace planted {

constexpr std::chrono::milliseconds kHoldTime{4};
constexpr std::chrono::milliseconds kIdleTime{25};
constexpr std::size_t kPadding = 0x100;
constexpr int kRounds = 1000000;

struct Registry {
  std::array<char, kPadding> padding{1};
  std::mutex member;
};

std::mutex hot_mutex;
Latch hot_latch;
std::shared_mutex table_rwlock;
Registry registry;
std::atomic<std::int64_t> waited_for_mutex{0};
std::atomic<std::int64_t> waited_for_latch{0};
std::atomic<std::int64_t> waited_for_rwlock{0};

void AddTimeSince(Clock::time_point start, std::atomic<std::int64_t>& total) {
  total += std::chrono::duration_cast<std::chrono::microseconds>(Clock::now() - start).count();
}

[[gnu::noinline]] void UseMutex(std::mutex& mutex) {
  const auto start = Clock::now();
  const std::scoped_lock guard(mutex);
  AddTimeSince(start, waited_for_mutex);
  std::this_thread::sleep_for(kHoldTime);
}

[[gnu::noinline]] void UseRwlock() {
  const auto start = Clock::now();
  const std::scoped_lock guard(table_rwlock);
  AddTimeSince(start, waited_for_rwlock);
  std::this_thread::sleep_for(kHoldTime);
}

[[gnu::noinline]] void UseLatch() {
  sync_cell_t cell{&hot_latch};
  sync_cell_t* reserved = &cell;
  const auto start = Clock::now();
  sync_array_wait_event(nullptr, reserved);
  AddTimeSince(start, waited_for_latch);
  std::this_thread::sleep_for(kHoldTime);
  {
    const std::scoped_lock guard(hot_latch.mutex);
    hot_latch.held = false;
  }
  hot_latch.released.notify_one();
}

// Sleeps as a server's background thread does, and in the same way as a latch's waiter.
[[gnu::noinline]] void IdleThread() {
  std::mutex mutex;
  std::condition_variable never;
  std::unique_lock<std::mutex> guard(mutex);
  // The two clocks lead to different functions of glibc.
  never.wait_until(guard, Clock::now() + kIdleTime);
  never.wait_until(guard, std::chrono::system_clock::now() + kIdleTime);
}

// A server's thread waits for conditions too, and its next sleep must not be taken for one.
void TouchCondition() {
  std::mutex mutex;
  std::condition_variable never;
  std::unique_lock<std::mutex> guard(mutex);
  never.wait_until(guard, Clock::now());
}

[[gnu::noinline]] void SyncFile(std::FILE* file) {
  std::fputc('x', file);
  std::fflush(file);
  fdatasync(fileno(file));
}

template <typename Number, int Rounds>
struct Burner {
  [[gnu::noinline]] static void Spin() {
    volatile Number sum = 0;
    for (int i = 0; i < Rounds; ++i) {
      sum = sum + 1;
    }
  }
};

class Crew {
 public:
  explicit Crew(Seconds duration) : duration_(duration) {}

  // Starts threads that repeat `work` until the time is up.
  template <typename Work>
  void Add(int threads, Work work) {
    for (int i = 0; i < threads; ++i) {
      threads_.emplace_back([this, work] {
        while (Clock::now() - start_ < duration_) {
          work();
        }
      });
    }
  }

  void Join() {
    for (std::thread& thread : threads_) {
      thread.join();
    }
  }

 private:
  Clock::time_point start_ = Clock::now();
  Seconds duration_;
  std::vector<std::thread> threads_;
};

// Leaves a thread waiting for hot_mutex for as long as the program runs.
void BlockForever() {
  hot_mutex.lock();
  std::thread([] { UseMutex(hot_mutex); }).detach();
}

[[gnu::noinline]] void Run(const std::string& mode, Seconds duration) {
  const auto on_heap = std::make_unique<Registry>();
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::tmpfile(), std::fclose);
  Crew crew(duration);
  if (mode == "contend") {
    crew.Add(4, [] {
      TouchCondition();
      UseMutex(hot_mutex);
    });
    crew.Add(3, [] { UseLatch(); });
    crew.Add(4, [] { IdleThread(); });
  } else if (mode == "variety") {
    crew.Add(3, [] { UseMutex(registry.member); });
    crew.Add(3, [&on_heap] { UseMutex(on_heap->member); });
    crew.Add(3, [] { UseRwlock(); });
    crew.Add(1, [&file] { SyncFile(file.get()); });
  } else if (mode == "idle") {
    crew.Add(2, [] { IdleThread(); });
  } else if (mode == "burn") {
    crew.Add(1, [] { Burner<unsigned, kRounds>::Spin(); });
  } else if (mode == "burn-other") {
    crew.Add(1, [] { Burner<double, kRounds>::Spin(); });
  } else if (mode == "block") {
    BlockForever();
    std::this_thread::sleep_for(duration);
  }
  crew.Join();
  std::cout << "{\"mutex\":" << waited_for_mutex.exchange(0)
            << ",\"latch\":" << waited_for_latch.exchange(0)
            << ",\"rwlock\":" << waited_for_rwlock.exchange(0)
            << ",\"heap_address\":" << reinterpret_cast<std::uintptr_t>(&on_heap->member) << "}\n"
            << std::flush;
}

}  // namespace planted

int main(int argc, char** argv) {
  if (argc == 3) {
    planted::Run(argv[1], Seconds(std::stod(argv[2])));
    return 0;
  }
  std::cout << "ready\n" << std::flush;
  std::string mode;
  double seconds = 0;
  while (std::cin >> mode >> seconds) {
    planted::Run(mode, Seconds(seconds));
  }
  return 0;
}
