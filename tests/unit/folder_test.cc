#include <gtest/gtest.h>
#include <unistd.h>

#include "mtbench/base/files.h"
#include "mtbench/base/units.h"

namespace mtbench {
namespace {

// `data` has 40 schemas of 64 KiB each, and a link to the folder `outside`.
class DataFolder : public testing::Test {
 protected:
  DataFolder() {
    for (int i = 0; i < 40; ++i) Fill(data_ / std::to_string(i) / "inner");
    Fill(outside_);
    fs::create_directory_symlink(outside_, data_ / "link");
  }
  ~DataFolder() override { fs::remove_all(top_); }

  static void Fill(const fs::path& folder) {
    fs::create_directories(folder);
    ReplaceFile(folder / "table", std::string(64 * kKiB, 'x'));
  }

  fs::path top_ = fs::path(testing::TempDir()) / fmt::format("folders-{}", getpid());
  fs::path data_ = top_ / "data";
  fs::path outside_ = top_ / "outside";
};

TEST_F(DataFolder, ItsSizeIsThatOfAllLevelsButNotOfWhatIsLinkedOrExcepted) {
  const uint64_t folders = AllocatedBytes(data_, "inner").value();
  EXPECT_EQ(AllocatedBytes(data_).value() - folders, 40 * 64 * kKiB);
  fs::remove(data_ / "link");
  EXPECT_LT(folders - AllocatedBytes(data_, "inner").value(), 64 * kKiB);
  EXPECT_FALSE(AllocatedBytes(top_ / "missing"));
}

TEST_F(DataFolder, ItsRemovalFollowsNoLink) {
  fs::create_directory_symlink(outside_, top_ / "link");
  for (const fs::path& folder : {data_, top_ / "link", top_ / "missing"}) {
    RemoveLargeFolder(folder);
    EXPECT_FALSE(Exists(folder));
  }
  EXPECT_TRUE(Exists(outside_ / "table"));
}

}  // namespace
}  // namespace mtbench
