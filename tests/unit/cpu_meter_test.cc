#include <gtest/gtest.h>

#include "mtbench/observe/observers.h"

namespace mtbench {
namespace {

using std::chrono::seconds;

TEST(ProcessStat, IsReadPastAnyName) {
  const auto stat = ProcessStat::Parse(
      "7 (a) S 9 (b) S 2 0 0 0 -1 2129984 0 0 0 0 100 200 300 400 20 0 1 0 500 0 0");
  ASSERT_TRUE(stat);
  EXPECT_EQ(stat->parent, 2);
  EXPECT_TRUE(stat->is_kernel_thread);
  EXPECT_EQ(stat->cpu, FromTicks(300));
  EXPECT_EQ(stat->cpu_of_ended_children, FromTicks(700));
  EXPECT_EQ(stat->started, FromTicks(500));
  EXPECT_FALSE(ProcessStat::Parse(""));
}

TEST(MachineLoad, IsForeignOnlyWhereNobodyOfOursAccountsForIt) {
  constexpr pid_t kSelf = 10;
  constexpr pid_t kServer = 20;
  for (const pid_t servers_parent : {kSelf, 1}) {
    const CpuReading before{.processes = {{kSelf, {.cpu = seconds(1)}},
                                          {11, {.parent = kSelf, .cpu = seconds(2)}},
                                          {kServer, {.parent = servers_parent, .cpu = seconds(50)}},
                                          {3, {.is_kernel_thread = true, .cpu = seconds(900)}}}};
    // A helper has ended after 1 s more, a kernel thread has gone, and another has come.
    const CpuReading after{
        .moment = before.moment + seconds(10),
        .cpus = 2,
        .not_in_processes = seconds(4),
        .processes = {{kSelf, {.cpu = seconds(3), .cpu_of_ended_children = seconds(3)}},
                      {kServer, {.parent = servers_parent, .cpu = seconds(57)}},
                      {4, {.is_kernel_thread = true, .cpu = seconds(1)}},
                      {30, {.parent = 1, .cpu = seconds(2)}}}};
    const MachineLoad load = LoadBetween(before, after, kSelf, kServer);
    EXPECT_EQ(load.capacity, seconds(20));
    EXPECT_EQ(load.server, seconds(7));
    EXPECT_EQ(load.foreign, seconds(20 - 4 - 2 - 1 - 7 - 1));
  }
}

}  // namespace

}  // namespace mtbench
