#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>
#include <map>

#include "mtbench/base/machine.h"

namespace mtbench {
namespace {

class ControlGroupTest : public testing::Test {
 protected:
  void TearDown() override { fs::remove_all(root_); }

  ControlGroup With(const std::map<std::string, std::string>& files) const {
    for (const auto& [name, text] : files) {
      fs::create_directories((root_ / name).parent_path());
      std::ofstream(root_ / name) << text << "\n";
    }
    return {root_ / "membership", root_};
  }

  fs::path root_ = fmt::format("{}mtbench-cgroup-{}", testing::TempDir(), getpid());
};

TEST_F(ControlGroupTest, TheTightestGroupOnThePathDecides) {
  const ControlGroup group =
      With({{"membership", "0::/pod/box"},
            {"pod/cpu.max", "150000 100000"},
            {"pod/box/cpu.max", "max 100000"},
            {"other/cpu.max", "1000 100000"},
            {"pod/memory.max", "8000"},
            {"pod/memory.current", "7000"},
            {"pod/memory.stat", "anon 5000\nshmem 500\ninactive_file 1000\nactive_file 500"},
            {"pod/box/memory.max", "4000"},
            {"pod/box/memory.current", "1000"}});
  EXPECT_EQ(group.CpuQuota(), 1.5);
  EXPECT_EQ(group.FreeMemoryBytes(), 2500);
}

TEST_F(ControlGroupTest, AContainerOfVersion1SeesItsGroupAtTheTop) {
  const ControlGroup group =
      With({{"membership", "4:memory:/docker/a1\n2:cpu,cpuacct:/docker/a1\n0::/"},
            {"cpu,cpuacct/cpu.cfs_quota_us", "25000"},
            {"cpu,cpuacct/cpu.cfs_period_us", "50000"},
            {"memory/memory.limit_in_bytes", "4000"},
            {"memory/memory.usage_in_bytes", "3000"},
            {"memory/memory.stat", "inactive_file 100\ntotal_inactive_file 200"}});
  EXPECT_EQ(group.CpuQuota(), 0.5);
  EXPECT_EQ(group.FreeMemoryBytes(), 1200);
}

TEST_F(ControlGroupTest, NoLimitIsNone) {
  const ControlGroup group = With(
      {{"membership", "1:cpu:/\n0::/"}, {"cpu/cpu.cfs_quota_us", "-1"}, {"memory.max", "max"}});
  EXPECT_EQ(group.CpuQuota(), std::nullopt);
  EXPECT_EQ(group.FreeMemoryBytes(), std::nullopt);
}

}  // namespace
}  // namespace mtbench
