// Runs real cases in a sandbox, and counts what the workers' threads take from operator new.

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "mtbench/base/files.h"
#include "mtbench/base/text.h"
#include "mtbench/cli/run.h"

namespace {

std::atomic<int> worker_allocations{0};

}  // namespace

// Not inlined, or the compiler would see new paired with free.
[[gnu::noinline]] void* operator new(size_t size) {
  if (gettid() != getpid()) ++worker_allocations;
  return std::malloc(size);
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, size_t /*size*/) noexcept {
  std::free(memory);
}

namespace mtbench {
namespace {

int AllocationsOf(const std::string& flags) {
  Strings words = Split("mtbench --quiet --durability off --threads 2 " + flags, ' ');
  std::vector<char*> argv;
  argv.reserve(words.size());
  for (std::string& word : words) argv.push_back(word.data());
  worker_allocations = 0;
  RunCommandLine(argv);
  return worker_allocations;
}

TEST(TimedLoop, AllocatesNothing) {
  for (const std::string flags : {"--mode create,ping,access --tables 300 --time 200ms",
                                  "--mode ping,access --tables 20 --time 200ms --batch 8 --op "
                                  "insert --distribution zipf --rate 5k",
                                  "--mode ping,access --tables 20 --time 100ms --connections 20"}) {
    EXPECT_EQ(AllocationsOf("--pin off " + flags), 0) << flags;
  }
}

TEST(TimedLoop, AllocatesNothingForTransactions) {
  const std::string folder = fmt::format("{}mtbench-shop-{}", testing::TempDir(), getpid());
  const std::string shop = "--pin off --sandbox " + folder + " ";
  // Loading the rows is not timed, and does allocate.
  AllocationsOf(shop + "--mode create --tenant bench/tenants/shop.sql --tenants 3 --tenant-rows 5");
  // So does putting back those that a workload deleted. This one changes its session instead.
  const std::string file = folder + ".sql";
  std::ofstream(file) << ReplaceAll(ReadUserText("bench/tenants/shop-workload.sql", "workload"),
                                    "DELETE FROM", "SELECT @items := COUNT(*) FROM");
  const std::string workload = " --workload " + file;
  for (const std::string& flags :
       {std::string("--prepared --prepared-cache 8"),
        "--connections 6 --rate 1k,1M --reach use,connect" + workload, "--prepared" + workload}) {
    const auto within = [&](const char* time) {
      return AllocationsOf(fmt::format("{}--mode traffic --time {} {}", shop, time, flags));
    };
    // A file's statements are explained before the timing, which takes the same in any run.
    EXPECT_EQ(within("100ms"), Contains(flags, workload) ? within("1ms --warmup 0") : 0) << flags;
  }
  std::filesystem::remove_all(folder);
  std::filesystem::remove(file);
}

// Pinning makes one list for each thread, before the clock starts.
TEST(TimedLoop, WouldBeCaughtAllocating) {
  EXPECT_EQ(AllocationsOf("--mode ping --time 50ms --warmup 50ms"), 4);
}

}  // namespace

}  // namespace mtbench
