// Runs real cases in a sandbox, and counts the workers' threads that call operator new. Each
// phase has threads of its own.

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <utility>

#include "mtbench/base/files.h"
#include "mtbench/base/text.h"
#include "mtbench/cli/run.h"

namespace {

std::atomic<int> allocating_threads{0};

}  // namespace

// Not inlined, or the compiler would see new paired with free.
[[gnu::noinline]] void* operator new(size_t size) {
  thread_local bool is_counted = false;
  if (gettid() != getpid() && !std::exchange(is_counted, true)) ++allocating_threads;
  return std::malloc(size);
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, size_t /*size*/) noexcept {
  std::free(memory);
}

namespace mtbench {
namespace {

int AllocatingThreadsOf(const std::string& flags) {
  Strings words = Split("mtbench --quiet --durability off --threads 2 " + flags, ' ');
  std::vector<char*> argv;
  argv.reserve(words.size());
  for (std::string& word : words) argv.push_back(word.data());
  allocating_threads = 0;
  EXPECT_EQ(RunCommandLine(argv), 0);
  return allocating_threads;
}

// Not in a temporary one, which threads of the run would remove.
int AllocatingThreadsInNewSandbox(const std::string& flags) {
  const std::string folder = fmt::format("{}mtbench-new-{}", testing::TempDir(), getpid());
  const int threads = AllocatingThreadsOf(flags + " --sandbox " + folder);
  std::filesystem::remove_all(folder);
  return threads;
}

TEST(TimedLoop, AllocatesNothing) {
  for (const std::string flags : {"--mode create,ping,access --tables 300 --time 200ms",
                                  "--mode ping,access --tables 20 --time 200ms --batch 8 --op "
                                  "insert --distribution zipf --rate 5k",
                                  "--mode ping,access --tables 20 --time 100ms --connections 20"}) {
    EXPECT_EQ(AllocatingThreadsInNewSandbox("--pin off " + flags), 0) << flags;
  }
}

TEST(TimedLoop, AllocatesNothingForTransactions) {
  const std::string folder = fmt::format("{}mtbench-shop-{}", testing::TempDir(), getpid());
  const std::string shop = "--pin off --sandbox " + folder + " ";
  // Loading the rows is not timed, and does allocate.
  AllocatingThreadsOf(shop +
                      "--mode create --tenant bench/tenants/shop.sql --tenants 3 --tenant-rows 5");
  // So does putting back those that a workload deleted. This one changes its session instead.
  const std::string file = folder + ".sql";
  std::ofstream(file) << ReplaceAll(ReadUserText("bench/tenants/shop-workload.sql", "workload"),
                                    "DELETE FROM", "SELECT @items := COUNT(*) FROM");
  const std::string workload = " --workload " + file;
  const std::string traffic = shop + "--mode traffic --time 100ms ";
  EXPECT_EQ(AllocatingThreadsOf(traffic + "--prepared --prepared-cache 8"), 0);
  // In each case, one thread explains a file's statements before the timing.
  EXPECT_EQ(
      AllocatingThreadsOf(traffic + "--connections 6 --rate 1k,1M --reach use,connect" + workload),
      4);
  EXPECT_EQ(AllocatingThreadsOf(traffic + "--prepared" + workload), 1);
  std::filesystem::remove_all(folder);
  std::filesystem::remove(file);
}

// Pinning makes one list for each thread, before the clock starts.
TEST(TimedLoop, WouldBeCaughtAllocating) {
  EXPECT_EQ(AllocatingThreadsInNewSandbox("--mode ping --time 50ms --warmup 50ms"), 4);
}

}  // namespace

}  // namespace mtbench
