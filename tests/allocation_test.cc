// Runs real cases in a sandbox, and counts what the workers' threads take from operator new.

#include <gtest/gtest.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>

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
  std::vector<std::string> words =
      Split("mtbench --quiet --durability off --threads 2 " + flags, ' ');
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
                                  "insert --distribution zipf --rate 5k"}) {
    EXPECT_EQ(AllocationsOf("--pin off " + flags), 0) << flags;
  }
}

// Pinning makes one list for each thread, before the clock starts.
TEST(TimedLoop, WouldBeCaughtAllocating) {
  EXPECT_EQ(AllocationsOf("--mode ping --time 50ms --warmup 50ms"), 4);
}

}  // namespace

}  // namespace mtbench
