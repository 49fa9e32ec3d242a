#include "mtbench/base/disk.h"

#include <sys/stat.h>
#include <sys/statvfs.h>

#include <algorithm>
#include <fstream>
#include <limits>

#include "mtbench/base/error.h"
#include "mtbench/base/text.h"
#include "mtbench/base/units.h"

namespace mtbench {

FileSystem::FileSystem(const fs::path& path) : folder(fs::absolute(path)) {
  std::error_code ignored;
  while (!fs::exists(folder, ignored) && folder.has_relative_path()) folder = folder.parent_path();
  folder = fs::canonical(folder);
}

DiskSpace FileSystem::Usable() const {
  struct statvfs info = {};
  if (statvfs(folder.c_str(), &info) != 0) {
    throw Failure("cannot read the free space of {}: {}", folder.string(), ErrnoText());
  }
  const auto less = [](uint64_t free, uint64_t reserve) { return free - std::min(free, reserve); };
  const uint64_t reserve = std::min<uint64_t>(kGiB, info.f_blocks * info.f_frsize / 10);
  const bool counts_inodes = info.f_files != 0;  // Btrfs makes them as it needs them.
  return {
      .bytes = less(info.f_bavail * info.f_frsize, reserve),
      .inodes = counts_inodes ? less(info.f_favail, 1000) : std::numeric_limits<uint64_t>::max()};
}

std::string FileSystem::Type() const {
  const std::string wanted = (folder / "").string();
  std::string type = "unknown";
  size_t longest = 0;
  std::ifstream mounts("/proc/self/mounts");
  for (std::string line; std::getline(mounts, line);) {
    const std::vector<std::string> fields = Split(line, ' ');
    if (fields.size() < 3) continue;
    const std::string point = (fs::path(ReplaceAll(fields[1], R"(\040)", " ")) / "").string();
    if (wanted.starts_with(point) && point.size() >= longest) {
      longest = point.size();
      type = fields[2];
    }
  }
  return type;
}

bool FileSystem::InMemory() const {
  const std::string type = Type();
  return type == "tmpfs" || type == "ramfs";
}

std::optional<uint64_t> AllocatedBytes(const fs::path& folder, std::string_view except) {
  uint64_t total = 0;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    if (entry->path().filename() == except) entry.disable_recursion_pending();
    struct stat info = {};
    if (lstat(entry->path().c_str(), &info) == 0)
      total += static_cast<uint64_t>(info.st_blocks) * 512;
  }
  if (error) return std::nullopt;
  return total;
}

}  // namespace mtbench
